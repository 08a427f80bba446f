import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import type { Workflow } from '../../shared/client/index.ts';
import { addresses, usePathParam } from '../addresses.ts';
import { api } from '../connection.ts';
import { RunLink } from '../items/actions.tsx';
import { Heading, QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';
import { StartForm } from '../start/form.tsx';

export function StartRun(): ReactNode {
  const name = usePathParam('workflow');
  const [search] = useSearchParams();
  const again = search.get('again');
  const query = useQuery(queries.workflow(name));
  return (
    <div className="column">
      <Heading
        breadcrumbs={[
          ['Workflows', addresses.workflows],
          [query.data?.title ?? name, addresses.workflow(name)],
        ]}
        title={again ? 'Run again' : 'Start a run'}
      />
      <QueryResult query={query}>
        {(workflow) =>
          again ? (
            <RunAgain
              key={String(search)}
              workflow={workflow}
              id={again}
              onlyFailed={search.get('only') === 'failed'}
            />
          ) : (
            <StartForm workflow={workflow} draftId={`start ${name}`} />
          )
        }
      </QueryResult>
    </div>
  );
}

function RunAgain({ workflow, id, onlyFailed }: { workflow: Workflow; id: string; onlyFailed: boolean }): ReactNode {
  const query = useQuery({ queryKey: ['inputs', id], queryFn: ({ signal }) => api(signal).inputs(id) });
  return (
    <QueryResult query={query}>
      {(given) => {
        const failed = onlyFailed ? given.failed : null;
        return (
          <>
            <div className="notice warn">
              <p>
                These are the inputs and files of <RunLink id={id} />
                {failed ? ', with only the items whose branches failed' : ''}.{' '}
                {!given.isRehearsal && 'What that run has sent for them, the site may get a second time.'}
              </p>
              {!given.isWhole && (
                <p>Any credential in them is masked here, and cookies, settings and the session are left out.</p>
              )}
            </div>
            <StartForm
              workflow={workflow}
              draftId={`start ${workflow.name} again ${id} ${onlyFailed}`}
              earlier={{ ...given, id, inputs: { ...given.inputs, ...failed } }}
            />
          </>
        );
      }}
    </QueryResult>
  );
}
