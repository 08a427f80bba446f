import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { addresses } from '../addresses.ts';
import { shortId } from '../format.ts';
import { queries } from '../queries.ts';
import { useEditor } from './context.ts';

/** Leads to the runs that wait at this node. The retry is in the run's view, beside the page and what it has sent. */
export function PausedRuns({ nodeKey }: { nodeKey: string }): ReactNode {
  const { workflow } = useEditor();
  const { data: runs = [] } = useQuery(queries.waitingRuns(workflow.name));
  return runs
    .filter(({ questions }) =>
      questions.some(({ node, takeover }) => node === nodeKey && takeover && takeover.why !== 'ask'),
    )
    .map(({ id, version }) => (
      <p key={id} className="notice">
        The run {shortId(id)} is paused at this node.{' '}
        {version === workflow.version || workflow.errors ? (
          'Once you have saved an edit with no errors, it can run the step with it.'
        ) : (
          <Link to={addresses.run(id)}>Retry it with your edits</Link>
        )}
      </p>
    ));
}
