import { useEffect, useRef, type ReactNode } from 'react';
import type { JsonObject, Run, Workflow } from '../../shared/client/index.ts';
import { counted, duration, time } from '../format.ts';
import { useLoaded } from '../hooks.ts';
import { Await, Heading, StatusBadge, Value, Values } from '../parts.tsx';
import { href } from '../route.ts';
import { QuestionForm, RunActions } from './actions.tsx';
import { FileList } from './files.tsx';
import { RunGraph } from './graph.tsx';
import { Timeline } from './timeline.tsx';
import { useEvents, type Story } from './use-events.ts';

const tabs = { steps: 'Steps', data: 'Data', files: 'Files' };
const [soonMs, anywayMs] = [400, 5000];

export function RunView({ id, query }: { id: string; query: URLSearchParams }): ReactNode {
  const loaded = useLoaded(id, (client) => client.get(id));
  const { data: run, reload } = loaded;
  const isOpen = (run?.ok ?? null) === null;
  const story = useEvents(id, isOpen);
  const { data: workflow } = useLoaded(run?.workflow ?? '', async (client) => run && client.workflow(run.workflow));

  // The status changes a moment after the event that tells of it, so an open run is also read by the clock.
  const seen = useRef({ changes: 0, at: 0 });
  useEffect(() => {
    if (run?.ok !== null) return undefined;
    const hasNews = story.changes !== seen.current.changes;
    const timer = setTimeout(
      () => {
        seen.current = { changes: story.changes, at: hasNews ? Date.now() : seen.current.at };
        reload();
      },
      hasNews
        ? Math.max(seen.current.at + soonMs - Date.now(), 0)
        : Date.now() - seen.current.at < anywayMs
          ? 2 * soonMs
          : anywayMs,
    );
    return () => clearTimeout(timer);
  }, [run, story.changes, reload]);

  const trail: [string, string][] = [['Runs', href(['runs'])]];
  if (run) trail.push([workflow?.title ?? run.workflow, href(['workflows', run.workflow])]);
  return (
    <>
      <Heading
        trail={trail}
        title={`Run ${id.slice(0, 8)}`}
        badge={
          run && (
            <span role="status">
              <StatusBadge run={run} />
            </span>
          )
        }
      >
        {run && <RunActions run={run} workflow={workflow} onDone={reload} />}
      </Heading>
      <Await loaded={loaded}>{(record) => <RunBody run={record} {...{ workflow, story, query, reload }} />}</Await>
    </>
  );
}

function RunBody({
  run,
  workflow,
  story,
  query,
  reload,
}: {
  run: Run;
  workflow: Workflow | undefined;
  story: Story;
  query: URLSearchParams;
  reload: () => void;
}): ReactNode {
  const { id, steps, error, ok, createdAt, endedAt, modelCalls, tokens } = run;
  const tab = query.get('tab') ?? 'steps';
  const opened = /^\d+$/.test(query.get('step') ?? '') ? Number(query.get('step')) - 1 : undefined;
  const current = ok === null && story.newest?.step === steps.length ? story.newest.node : undefined;
  const facts = [
    `Started ${time(createdAt)}`,
    endedAt && `took ${duration(Date.parse(endedAt) - Date.parse(createdAt))}`,
    counted(steps.length, 'step'),
    modelCalls > 0
      ? `${counted(modelCalls, 'model call')}, ${counted(tokens.input + tokens.output, 'token')}`
      : 'no model call',
    run.outcome && `outcome: ${run.outcome}`,
  ];

  return (
    <>
      <p className="lead">{facts.filter(Boolean).join(' · ')}</p>
      {run.questions.map((question) => (
        <QuestionForm key={question.id} runId={id} question={question} onAnswered={reload} />
      ))}
      {error && (
        <div className="notice bad">
          <strong>
            {run.reason} at {error.node}
          </strong>
          <p>{error.message.split('\n')[0]}</p>
        </div>
      )}
      {workflow && workflow.version !== run.version && (
        <p className="notice">The workflow has changed since this run began. The graph is today's.</p>
      )}
      <div className="split">
        {workflow ? <RunGraph {...{ run, workflow, story, current, opened }} /> : <div className="graph" />}
        <section className="card panel flush" aria-label="The run">
          <nav className="tabs" aria-label="Parts of the run">
            {Object.entries(tabs).map(([key, label]) => (
              <a
                key={key}
                href={href(['runs', id], { tab: key === 'steps' ? undefined : key })}
                aria-current={key === tab ? 'page' : undefined}
              >
                {label}
                {key === 'files' && run.files.length > 0 && ` (${run.files.length})`}
              </a>
            ))}
          </nav>
          {tab === 'files' ? (
            <FileList run={run} />
          ) : tab === 'data' ? (
            <RunData run={run} />
          ) : (
            <Timeline {...{ run, workflow, story, current, opened }} />
          )}
        </section>
      </div>
    </>
  );
}

function RunData({ run: { result, response, variables, dictionary } }: { run: Run }): ReactNode {
  const parts: [string, JsonObject][] = [
    ['Variables', variables],
    ['Dictionary', dictionary],
  ];
  return (
    <div className="padded stack">
      {[['Result', result] as const, ['Response', response] as const].map(
        ([title, value]) =>
          value !== null && (
            <section key={title}>
              <h2>{title}</h2>
              <Value value={value} />
            </section>
          ),
      )}
      {parts.map(([title, values]) => (
        <section key={title}>
          <h2>{title}</h2>
          {Object.keys(values).length > 0 ? <Values values={values} /> : <p className="hint">Empty.</p>}
        </section>
      ))}
    </div>
  );
}
