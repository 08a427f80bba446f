import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, Navigate, useSearchParams } from 'react-router';
import type { Run } from '../../shared/client/index.ts';
import { actorName } from '../access/actor.ts';
import { IfAllowed } from '../access/guards.tsx';
import { useCan } from '../access/use-access.ts';
import { addresses, usePathParam } from '../addresses.ts';
import { EvidenceTab } from '../evidence/tab.tsx';
import { duration, pluralize, shortId, time } from '../format.ts';
import { LinkedRuns, RetryButton } from '../items/actions.tsx';
import { outcomeOf } from '../items/counts.tsx';
import { ItemsTab } from '../items/tab.tsx';
import { LiveSection } from '../live/section.tsx';
import { Heading, QueryResult, StatusBadge, Value, Values } from '../parts.tsx';
import { queries } from '../queries.ts';
import { ChangedSince } from '../versions/changed-since.tsx';
import { DeleteButton, QuestionForm, RunActions, WaitingNotice } from './actions.tsx';
import { RunBanner } from './banner.tsx';
import { FileList } from './files.tsx';
import { RunGraph, type RunViewState } from './graph.tsx';
import { Timeline } from './timeline.tsx';
import { useLiveRun } from './use-live-run.ts';

const tabs = { items: 'Items', steps: 'Steps', evidence: 'Evidence', data: 'Data', files: 'Files' };

function tabOf({ items }: Run, search: URLSearchParams): string {
  const tab = search.get('tab') ?? (search.has('step') ? 'steps' : 'items');
  return tab === 'items' && !items ? 'steps' : tab;
}

function needsEvents({ items }: Run, tab: string): boolean {
  return tab === 'steps' || (!items && tab !== 'evidence');
}

export function RunView(): ReactNode {
  const id = usePathParam('run');
  const [search] = useSearchParams();
  const { query, log } = useLiveRun(id, (record) => needsEvents(record, tabOf(record, search)));
  const run = query.data;
  const { data: workflow } = useQuery(queries.version(run));
  const { data: latest } = useQuery(queries.workflow(run?.workflow));
  const breadcrumbs: [string, string][] = [['Runs', addresses.runs()]];
  if (run) breadcrumbs.push([workflow?.title ?? run.workflow, addresses.workflow(run.workflow)]);
  // The address may have only the start of the id.
  if (run && run.id !== id)
    return <Navigate to={{ pathname: addresses.run(run.id), search: String(search) }} replace />;
  return (
    <>
      <Heading
        breadcrumbs={breadcrumbs}
        title={`${run?.isRehearsal ? 'Rehearsal' : 'Run'} ${shortId(id)}`}
        badge={
          run && (
            <span role="status">
              <StatusBadge run={run} />
            </span>
          )
        }
      >
        <IfAllowed permission="audit">
          {run && (
            <Link className="button" to={addresses.audit({ run: run.id })}>
              Who did what
            </Link>
          )}
        </IfAllowed>
        <IfAllowed permission="delete">{run && <DeleteButton run={run} />}</IfAllowed>
        <IfAllowed permission="operate">
          {run && <RunActions run={run} workflow={latest} />}
          {run && run.ok !== null && (
            <Link className="button" to={addresses.start(run.workflow, { again: run.id })}>
              Run again
            </Link>
          )}
          {run && <RetryButton run={run} />}
        </IfAllowed>
      </Heading>
      <QueryResult query={query}>{(record) => <RunBody run={record} workflow={workflow} log={log} />}</QueryResult>
    </>
  );
}

function RunBody({ run, workflow, log }: Pick<RunViewState, 'run' | 'workflow' | 'log'>): ReactNode {
  const [search] = useSearchParams();
  const { id, steps, items, ok, createdAt, endedAt, modelCalls, tokens } = run;
  const tab = tabOf(run, search);
  const canOperate = useCan('operate');
  const opened = /^\d+$/.test(search.get('step') ?? '') ? Number(search.get('step')) - 1 : undefined;
  const current =
    ok === null && !run.isAbandoned && log.latestStep?.index === steps.length ? log.latestStep.node : undefined;
  const outcome = outcomeOf(run);
  const facts = [
    `Started ${time(createdAt)}${run.startedBy ? ` by ${actorName(run.startedBy)}` : ''}`,
    run.profile && `profile ${run.profile}`,
    run.browser && `browser ${run.browser}`,
    endedAt && `took ${duration(Date.parse(endedAt) - Date.parse(createdAt))}`,
    items ? pluralize(items.total, 'item') : pluralize(steps.length, 'step'),
    modelCalls > 0
      ? `${pluralize(modelCalls, 'model call')}, ${pluralize(tokens.input + tokens.output, 'token')}`
      : 'no model call',
    outcome && `outcome: ${outcome}`,
  ];
  const tabLinks = (
    <nav className="tabs" aria-label="Parts of the run">
      {Object.entries(tabs)
        .filter(([key]) => key !== 'items' || items)
        .map(([key, label], at) => (
          <Link
            key={key}
            to={addresses.run(id, { tab: at === 0 ? undefined : key })}
            aria-current={key === tab ? 'page' : undefined}
          >
            {label}
            {key === 'files' && run.files.length > 0 && ` (${run.files.length})`}
          </Link>
        ))}
    </nav>
  );

  return (
    <>
      <p className="lead">{facts.filter(Boolean).join(' · ')}</p>
      {run.isRehearsal && (
        <p className="notice">
          This is a rehearsal. It stops before each node that is not idempotent, takes no key and delivers nothing.
        </p>
      )}
      {ok === null && log.browserWait && <p className="notice">{log.browserWait}</p>}
      {run.questions.map((question) =>
        canOperate ? (
          !question.takeover && <QuestionForm key={question.id} runId={id} question={question} />
        ) : (
          <WaitingNotice key={question.id} runId={id} question={question} />
        ),
      )}
      <LiveSection run={run} workflow={workflow} />
      <RunBanner run={run} workflow={workflow} />
      {tab !== 'items' && tab !== 'evidence' && <ChangedSince run={run} />}
      <LinkedRuns run={run} />
      {tab === 'items' && items ? (
        <ItemsTab run={run} counts={items} workflow={workflow} tabs={tabLinks} />
      ) : tab === 'evidence' ? (
        <EvidenceTab run={run} workflow={workflow} tabs={tabLinks} />
      ) : (
        <div className="split">
          {workflow ? <RunGraph {...{ run, workflow, log, current, opened }} /> : <div className="graph" />}
          <section className="card panel flush" aria-label="The run">
            {tabLinks}
            {tab === 'files' ? (
              <FileList run={run} />
            ) : tab === 'data' ? (
              <RunData run={run} />
            ) : (
              <Timeline {...{ run, workflow, log, current, opened }} />
            )}
          </section>
        </div>
      )}
    </>
  );
}

function RunData({ run: { result, response, variables, dictionary } }: { run: Run }): ReactNode {
  return (
    <div className="padded stack">
      {Object.entries({ Result: result, Response: response }).map(
        ([title, value]) =>
          value !== null && (
            <section key={title}>
              <h2>{title}</h2>
              <Value value={value} />
            </section>
          ),
      )}
      {Object.entries({ Variables: variables, Dictionary: dictionary }).map(([title, values]) => (
        <section key={title}>
          <h2>{title}</h2>
          {Object.keys(values).length > 0 ? <Values values={values} /> : <p className="hint">Empty.</p>}
        </section>
      ))}
    </div>
  );
}
