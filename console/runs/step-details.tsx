import { useQuery } from '@tanstack/react-query';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import type { RunEvent, Step, StepError } from '../../shared/client/index.ts';
import { duration, isObject, textOf } from '../format.ts';
import { QueryResult, Values } from '../parts.tsx';
import { queries } from '../queries.ts';
import { isStepEnd } from './event-log.ts';

const pageSize = 200;

export function StepDetails({
  runId,
  step: { to, via, error },
  events,
}: {
  runId: string;
  step: Partial<Step>;
  events: RunEvent[];
}): ReactNode {
  const variables = events.findLast((event) => event.flow === undefined && isStepEnd(event))?.variables;
  const ofType = (pattern: RegExp): RunEvent[] => events.filter(({ type }) => pattern.test(type));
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
      {error && <Failure runId={runId} error={error} />}
      {isObject(variables) && Object.keys(variables).length > 0 && (
        <section>
          <h2>Variables</h2>
          <Values values={variables} />
        </section>
      )}
      <Lines
        title="Model"
        events={ofType(/^model\.(action|call)$/).filter(({ type, text }) => type === 'model.action' || text)}
        show={modelLine}
      />
      <Lines title="Chat" events={ofType(/^chat\./)} show={({ text }) => text} />
      <Lines
        title="Logs"
        events={ofType(/^(log\.|browser\.)/)}
        show={({ type, text, path, url }) => text ?? `${type} ${textOf(path ?? url)}`}
      />
      <Lines
        title="Branches"
        events={events.filter((event) => event.flow !== undefined && isStepEnd(event))}
        show={(event) => <BranchStep runId={runId} step={event as unknown as Step} />}
      />
    </div>
  );
}

function modelLine({ type, text, tool, locator, url, path, key, to, values, error }: RunEvent): ReactNode {
  if (type === 'model.call') return <em>{text}</em>;
  return (
    <>
      <b>{textOf(tool)}</b>{' '}
      {[locator ?? url ?? path ?? key ?? to, text && JSON.stringify(text), values && JSON.stringify(values), error]
        .filter(Boolean)
        .map(textOf)
        .join(' ')}
    </>
  );
}

function BranchStep({ runId, step: { node, ms, error } }: { runId: string; step: Step }): ReactNode {
  const line = `${node}, ${duration(ms)}`;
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

function Lines({
  title,
  events,
  show,
}: {
  title: string;
  events: RunEvent[];
  show: (event: RunEvent) => ReactNode;
}): ReactNode {
  const [count, setCount] = useState(pageSize);
  if (events.length === 0) return null;
  const toneOf = ({ type, ok }: RunEvent): string =>
    /error|failed/.test(type) || ok === false ? 'wrong' : /warning|refused|lost/.test(type) ? 'caution' : '';
  return (
    <section>
      <h2>{title}</h2>
      <ul className="lines">
        {events.slice(0, count).map((event) => (
          <li key={event.seq} className={toneOf(event)}>
            {event.branch !== undefined && <span className="faint">[{textOf(event.branch)}]</span>}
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

function Failure({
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
