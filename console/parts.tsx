// The small parts that all views share.
import { useId, type ReactNode } from 'react';
import type { Json, JsonObject, RunSummary } from '../shared/client/index.ts';
import { textOf } from './format.ts';
import { useTitle, type Loaded } from './hooks.ts';
import { isOffline, messageOf } from './session.ts';

export function Problem({ error, children }: { error: unknown; children?: ReactNode }): ReactNode {
  return error === undefined ? null : (
    <div className="notice bad" role="alert">
      <p>{messageOf(error)}</p>
      {children}
    </div>
  );
}

/** Its content once that has come, and until then why not. */
export function Await<T>({ loaded, children }: { loaded: Loaded<T>; children: (data: T) => ReactNode }): ReactNode {
  const { data, error, reload } = loaded;
  const problem = (
    <Problem error={error}>
      <button onClick={reload}>Try again</button>
    </Problem>
  );
  if (data !== undefined)
    return (
      <>
        {!isOffline(error) && problem}
        {children(data)}
      </>
    );
  return error === undefined ? (
    <p className="loading" role="status">
      Loading…
    </p>
  ) : (
    problem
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

export function StatusBadge({ run: { status, ok } }: { run: Pick<RunSummary, 'status' | 'ok'> }): ReactNode {
  const tones = {
    queued: 'plain',
    running: 'busy',
    waiting: 'warn',
    completed: ok ? 'good' : 'bad',
    failed: 'bad',
    cancelled: 'plain',
  };
  return <span className={`badge dot ${tones[status]}`}>{status}</span>;
}

export function Heading({
  trail,
  title,
  badge,
  children,
}: {
  trail?: [string, string][];
  title: string;
  badge?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  useTitle(title);
  return (
    <div className="heading">
      <div>
        {trail && (
          <nav aria-label="Breadcrumb">
            {trail.map(([label, address]) => (
              <a key={address} href={address}>
                {label}
              </a>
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

export interface Control {
  id: string;
  'aria-describedby': string;
  'aria-invalid': boolean;
}

export function Field({
  label,
  hint,
  problem,
  children,
}: {
  label: string;
  hint?: ReactNode;
  problem?: string | undefined;
  children: (control: Control) => ReactNode;
}): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, 'aria-describedby': `${id}-about`, 'aria-invalid': problem !== undefined })}
      <div id={`${id}-about`}>
        {hint && <p className="hint">{hint}</p>}
        {problem && <p className="wrong">{problem}</p>}
      </div>
    </div>
  );
}

const longestShown = 20_000;

export function Value({ value }: { value: Json | undefined }): ReactNode {
  const text = textOf(value);
  return (
    <pre tabIndex={0}>
      {text.length > longestShown ? `${text.slice(0, longestShown)}\n… "stepwright show" has the rest.` : text}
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
