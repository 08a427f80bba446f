import { useQuery } from '@tanstack/react-query';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { JsonObject, Step, StepError } from '../../shared/client/index.ts';
import type { EventOf, RunEvent } from '../../shared/contract/events.ts';
import type { StoredStep } from '../../shared/contract/run.ts';
import { addresses } from '../addresses.ts';
import { duration, textOf } from '../format.ts';
import { QueryResult, Values } from '../parts.tsx';
import { queries } from '../queries.ts';
import { isStepEnd } from './event-log.ts';
import { FailedBranchList } from './failed-branches.tsx';

const pageSize = 200;

export function StepDetails({
  runId,
  step: { to, via, error, item, failedBranches },
  events,
}: {
  runId: string;
  step: Partial<Step>;
  events: RunEvent[];
}): ReactNode {
  const stepEnds = events.filter(isStepEnd);
  const variables = stepEnds.findLast(({ flow }) => flow === undefined)?.variables ?? {};
  const ofType = (pattern: RegExp): RunEvent[] => events.filter(({ type }) => pattern.test(type));
  const modelEvents = events.filter((event) => event.type === 'model.action' || event.type === 'model.call');
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    frame.current?.parentElement?.scrollIntoView({ block: 'nearest' });
  }, []);

  return (
    <div className="details stack" ref={frame}>
      {to && (
        <p className="hint">
          Went to <code>{to}</code>, by <code>{via}</code>.
        </p>
      )}
      {item !== undefined && <Link to={addresses.run(runId, { item: String(item) })}>The item of this step</Link>}
      <Lines
        title="What a person did"
        events={events.filter((event) => event.type === 'person.action')}
        show={actionLine}
      />
      {failedBranches ? (
        <section>
          <h2>Failed branches</h2>
          <FailedBranchList failures={failedBranches} nameOf={(key) => key} />
        </section>
      ) : (
        error && <Failure runId={runId} error={error} />
      )}
      {Object.keys(variables).length > 0 && (
        <section>
          <h2>Variables</h2>
          <Values values={variables} />
        </section>
      )}
      <Lines
        title="Model"
        events={modelEvents.filter((event) => event.type === 'model.action' || event.text)}
        show={actionLine}
      />
      <Lines title="Chat" events={ofType(/^chat\./)} show={(event) => 'text' in event && event.text} />
      <Lines title="Logs" events={ofType(/^(log\.|browser\.)/)} show={logLine} />
      <Lines
        title="Branches"
        events={stepEnds.filter(({ flow }) => flow !== undefined)}
        show={(step) => <BranchStep runId={runId} step={step} />}
      />
    </div>
  );
}

/** Checks fields and not types, so that it can also show a type that a newer server has added. */
function logLine(event: RunEvent): string {
  if ('text' in event && typeof event.text === 'string') return event.text;
  return `${event.type} ${textOf('path' in event ? event.path : 'url' in event ? event.url : undefined)}`;
}

function actionLine(event: EventOf<'model.action' | 'model.call' | 'person.action'>): ReactNode {
  if (event.type === 'model.call') return <em>{event.text}</em>;
  // Each tool has only some of these fields.
  const { locator, url, path, key, to, text, values, paths, name, tab, part, accept, error }: Partial<JsonObject> =
    event;
  const details = [
    locator ?? url ?? path ?? to,
    'position' in event && pointText(event.position),
    'onto' in event && `to ${event.onto.locator} ${pointText(event.onto.position)}`,
    key ?? name,
    text && JSON.stringify(text),
    (values ?? paths) && JSON.stringify(values ?? paths),
    tab ?? part,
    accept !== undefined && (accept ? 'accepted' : 'dismissed'),
    error,
  ];
  return (
    <>
      <b>{event.tool}</b> {details.filter(Boolean).map(textOf).join(' ')}
    </>
  );
}

function pointText(point: { x: number; y: number } | undefined): string {
  return point ? `at ${point.x}, ${point.y}` : '';
}

function BranchStep({ runId, step: { node, ms, error, byPerson } }: { runId: string; step: StoredStep }): ReactNode {
  const line = `${node}, ${duration(ms)}${byPerson ? ', by a person' : ''}`;
  const [isOpen, setIsOpen] = useState(false);
  return error ? (
    <details onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>
        {line}: {error.name}
      </summary>
      {isOpen && <Failure runId={runId} error={error} />}
    </details>
  ) : (
    line
  );
}

function toneOf(event: RunEvent): string {
  if (/error|failed/.test(event.type) || (event.type === 'model.action' && !event.ok)) return 'wrong';
  return /warning|refused|lost/.test(event.type) ? 'caution' : '';
}

function Lines<Event extends RunEvent>({
  title,
  events,
  show,
}: {
  title: string;
  events: Event[];
  show: (event: Event) => ReactNode;
}): ReactNode {
  const [count, setCount] = useState(pageSize);
  if (events.length === 0) return null;
  return (
    <section>
      <h2>{title}</h2>
      <ul className="lines">
        {events.slice(0, count).map((event) => (
          <li key={event.seq} className={toneOf(event)}>
            {event.branch !== undefined && <span className="faint">[{event.branchName ?? event.branch + 1}]</span>}
            <div>{show(event)}</div>
          </li>
        ))}
      </ul>
      {events.length > count && (
        <button onClick={() => setCount(count + 5 * pageSize)}>Show more of {events.length.toLocaleString()}</button>
      )}
    </section>
  );
}

export function Failure({
  runId,
  error: { name, message, file, line, stack, url, screenshot },
}: {
  runId: string;
  error: StepError;
}): ReactNode {
  const place = stack ?? (file && `at ${file}${line === null ? '' : `:${line}`}`);
  return (
    <section className="stack">
      <pre className="failure" tabIndex={0}>
        {[`${name}: ${message}`, place].filter(Boolean).join('\n')}
      </pre>
      {screenshot && <Screenshot runId={runId} path={screenshot.replace(/^downloads\//, '')} caption={url ?? ''} />}
    </section>
  );
}

function Screenshot({ runId, path, caption }: { runId: string; path: string; caption: string }): ReactNode {
  const query = useQuery(queries.fileUrl(runId, path));
  const dialog = useRef<HTMLDialogElement>(null);
  return (
    <QueryResult query={query}>
      {(src) => (
        <figure>
          <button className="picture" aria-label="Enlarge the screenshot" onClick={() => dialog.current?.showModal()}>
            <img src={src} alt="The page when the step failed" />
          </button>
          <figcaption className="hint">{caption}</figcaption>
          <dialog ref={dialog} aria-label="Screenshot">
            <div className="row spread">
              <span className="hint">{caption}</span>
              <button onClick={() => dialog.current?.close()}>Close</button>
            </div>
            <img src={src} alt="The page when the step failed, at full size" />
          </dialog>
        </figure>
      )}
    </QueryResult>
  );
}
