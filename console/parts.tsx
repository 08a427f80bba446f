// These are the small components that all views share.
import type { UseQueryResult } from '@tanstack/react-query';
import { cloneElement, useEffect, useId, useRef, type HTMLAttributes, type ReactElement, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { Json, JsonObject, RunSummary } from '../shared/client/index.ts';
import { isOffline, messageOf } from './connection.ts';
import { textOf } from './format.ts';

export function ErrorNotice({ error, children }: { error: unknown; children?: ReactNode }): ReactNode {
  return !error ? null : (
    <div className="notice bad" role="alert">
      <p>{messageOf(error)}</p>
      {children}
    </div>
  );
}

/** Shows a query's data once it has loaded, and otherwise its error or a loading notice. */
export function QueryResult<T>({
  query,
  children,
}: {
  query: UseQueryResult<T>;
  children: (data: T) => ReactNode;
}): ReactNode {
  const { data, isPending, isFetched } = query;
  // A query without data clears its error on each retry, which would make the notice flicker.
  const error = useRef(query.error);
  if (!(isPending && isFetched)) error.current = query.error;
  if (data === undefined && !error.current)
    return (
      <p className="loading" role="status">
        Loading…
      </p>
    );
  return (
    <>
      <ErrorNotice error={data !== undefined && isOffline(error.current) ? null : error.current}>
        <button onClick={() => void query.refetch()}>Try again</button>
      </ErrorNotice>
      {data !== undefined && children(data)}
    </>
  );
}

export function Empty({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function StatusBadge({ run: { status, ok, reason, isAbandoned, isRehearsal } }: { run: RunSummary }): ReactNode {
  const kind = isRehearsal ? 'rehearsal ' : '';
  if (isAbandoned) return <span className="badge dot bad">{kind}not running</span>;
  const tones = {
    queued: 'plain',
    running: 'busy',
    waiting: 'warn',
    completed: ok ? 'good' : 'bad',
    failed: 'bad',
    cancelled: reason === 'user_requested' ? 'plain' : 'bad',
  };
  const label = status === 'completed' && !ok ? 'needs attention' : status;
  return <span className={`badge dot ${tones[status]}`}>{kind + label}</span>;
}

export function Heading({
  breadcrumbs,
  title,
  badge,
  children,
}: {
  breadcrumbs?: [string, string][];
  title: string;
  badge?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  useEffect(() => {
    document.title = `${title} · Stepwright`;
  }, [title]);
  return (
    <div className="heading">
      <div>
        {breadcrumbs && (
          <nav aria-label="Breadcrumb">
            {breadcrumbs.map(([label, address]) => (
              <Link key={address} to={address}>
                {label}
              </Link>
            ))}
          </nav>
        )}
        <div className="row">
          <h1>{title}</h1>
          {badge}
        </div>
      </div>
      <div className="row">{children}</div>
    </div>
  );
}

/** Ties a label, a hint and an error to its one child, which is the control. */
export function Field({
  label,
  hint,
  problem,
  children,
}: {
  label: string;
  hint?: ReactNode;
  problem?: string | undefined;
  children: ReactElement<HTMLAttributes<HTMLElement>>;
}): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {cloneElement(children, { id, 'aria-describedby': `${id}-about`, 'aria-invalid': problem !== undefined })}
      <div id={`${id}-about`}>
        {hint && <p className="hint">{hint}</p>}
        {problem && <p className="wrong">{problem}</p>}
      </div>
    </div>
  );
}

/** Each option sets `value`, because the browser would collapse the spaces in a value taken from its text. */
export function Options({ values }: { values: string[] }): ReactNode {
  return values.map((value) => (
    <option key={value} value={value}>
      {value}
    </option>
  ));
}

const maxValueLength = 20_000;

export function Value({ value }: { value: Json | undefined }): ReactNode {
  const text = textOf(value);
  return (
    <pre tabIndex={0}>
      {text.length > maxValueLength ? `${text.slice(0, maxValueLength)}\n… "stepwright show" has the rest.` : text}
    </pre>
  );
}

export function Values({ values }: { values: JsonObject }): ReactNode {
  return (
    <dl className="values">
      {Object.entries(values).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            <Value value={value} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
