import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { EvidenceAction, EvidenceRequest, StepEvidence } from '../../shared/client/index.ts';
import { IfAllowed } from '../access/guards.tsx';
import { addresses } from '../addresses.ts';
import { api } from '../connection.ts';
import { useSingleMutation } from '../hooks.ts';
import { Empty, ErrorNotice } from '../parts.tsx';
import { Picture } from './picture.tsx';

const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });

export function EvidenceStep({ runId, step, name }: { runId: string; step: StepEvidence; name: string }): ReactNode {
  const { picture, error, fellBack, item, branch, actions, requests } = step;
  return (
    <div className="evidence-step">
      <figure>
        <figcaption className="code">{step.url ?? 'No address'}</figcaption>
        <div>
          {picture ? (
            <Picture runId={runId} file={picture} alt={`The page after ${name}`} />
          ) : (
            <Empty title="There is no picture.">{step.whyNoPicture}</Empty>
          )}
        </div>
      </figure>
      <div className="stack">
        <div>
          <div className="row" aria-live="polite">
            <h2>{name}</h2>
            {error !== null && (
              <span className={`badge ${fellBack ? 'warn' : 'bad'}`}>{fellBack ? 'fell back' : 'failed'}</span>
            )}
          </div>
          <p className="hint">
            {timeOfDay.format(new Date(step.time))}
            {branch !== undefined && ` · branch ${branch}`}
            {item !== undefined && (
              <>
                {' · '}
                <Link to={addresses.run(runId, { item: String(item) })}>The item of this step</Link>
              </>
            )}
          </p>
        </div>
        {error !== null && (
          <pre className="failure" tabIndex={0}>
            {error}
          </pre>
        )}
        <List title="Actions" lines={actions.map(actionLine)} />
        <List title="Requests that could change something" lines={requests.map(requestLine)} />
        {step.isCut && <p className="hint">The step had more actions or requests than are listed.</p>}
        <IfAllowed permission="traces">
          {step.trace && <TraceButton key={step.trace} runId={runId} file={step.trace} />}
        </IfAllowed>
      </div>
    </div>
  );
}

function List({ title, lines }: { title: string; lines: ReactNode[] }): ReactNode {
  return (
    <section>
      <h3>{title}</h3>
      {lines.length > 0 ? <ol className="lines">{lines}</ol> : <p className="hint">None.</p>}
    </section>
  );
}

function actionLine({ by, action, target, value, end }: EvidenceAction, index: number): ReactNode {
  return (
    <li key={index} className={end === 'done' ? undefined : 'wrong'}>
      {by !== 'script' && <span className="faint">[{by}]</span>}
      <div>
        <b>{action}</b> {[target, value !== null && JSON.stringify(value)].filter(Boolean).join(' ')}
        {end !== 'done' && ` (${end})`}
      </div>
    </li>
  );
}

function requestLine({ method, url, status }: EvidenceRequest, index: number): ReactNode {
  return (
    <li key={index} className={status === null ? 'caution' : status >= 400 ? 'wrong' : undefined}>
      <span>{status ?? 'no reply'}</span>
      <div>
        <b>{method}</b> {url}
      </div>
    </li>
  );
}

function TraceButton({ runId, file }: { runId: string; file: string }): ReactNode {
  const { mutate, error } = useSingleMutation({
    mutationFn: async () => location.assign(await api().evidenceUrl(runId, file)),
  });
  return (
    <>
      <div className="row">
        <button onClick={() => mutate()}>Download the trace</button>
        <span className="hint caution">It is not masked: it holds the credentials that the browser used.</span>
      </div>
      <ErrorNotice error={error} />
    </>
  );
}
