import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { ResumePoint, Run, Workflow } from '../../shared/client/index.ts';
import { ConfirmButton } from '../confirm-button.tsx';
import { api } from '../connection.ts';
import { ErrorNotice, Field } from '../parts.tsx';

interface Props {
  run: Run;
  workflow: Workflow | undefined;
}

/** A run that has not ended knows where it stands, and the engine's own rules keep it from repeating a submit. */
export function ContinueButton({ run }: Pick<Props, 'run'>): ReactNode {
  return (
    <ConfirmButton
      runId={run.id}
      label="Resume…"
      title="Resume this run?"
      confirm="Resume"
      isPrimary
      action={() => api().resume(run.id)}
    >
      <p>The run goes on from where it stopped. A step that had begun to submit something is not run again.</p>
    </ConfirmButton>
  );
}

export function ResumeButton({ run, workflow }: Props): ReactNode {
  const [chosen, setChosen] = useState<string>();
  const [latest, setLatest] = useState(false);
  const { data: point, error } = useQuery({
    queryKey: ['resume', run.id, run.endedAt],
    queryFn: ({ signal }) => api(signal).resumePoint(run.id),
  });
  if (!point) return <ErrorNotice error={error} />;

  const from = chosen ?? point.from;
  const current = workflow?.graph.nodes ?? [];
  const nameOf = (key: string): string => current.find((node) => node.key === key)?.name ?? key;
  const keys = new Set([...point.nodes, ...(latest ? current : [])].map(({ key }) => key)).add(from);
  const keeps = point.nodes.find(({ key }) => key === from)?.keeps;
  const isBatch = current.some(({ key, type }) => key === from && type === 'batch');
  return (
    <ConfirmButton
      runId={run.id}
      label="Resume…"
      title="Resume from a node"
      confirm="Resume"
      action={() => api().resume(run.id, { from, latest })}
    >
      <p>
        The run stopped at <strong>{nameOf(point.from)}</strong>. It continues with its data, cookies and saved page.
        {isBatch && ' The batch goes on with the items that are left, and sends none twice.'}
      </p>
      <Field label="From">
        <select value={from} onChange={({ target }) => setChosen(target.value)}>
          {[...keys].map((key) => (
            <option key={key} value={key}>
              {nameOf(key)}
            </option>
          ))}
        </select>
      </Field>
      {keeps && (
        <p>
          {keeps.branches} of the {keeps.total} branches of {nameOf(keeps.node)} have succeeded, and will not run again.
        </p>
      )}
      <Warning point={point} from={from} nameOf={nameOf} />
      {workflow && workflow.version !== run.version && (
        <label className="row">
          <input type="checkbox" checked={latest} onChange={({ target }) => setLatest(target.checked)} />
          Use the workflow as it is now
        </label>
      )}
    </ConfirmButton>
  );
}

function Warning({
  point,
  from,
  nameOf,
}: {
  point: ResumePoint;
  from: string;
  nameOf: (key: string) => string;
}): ReactNode {
  const { hasActed = false, leadsTo = [], keeps } = point.nodes.find(({ key }) => key === from) ?? {};
  const repeated = hasActed ? [from] : from === point.from ? [] : leadsTo;
  if (keeps && repeated.length === 1 && repeated[0] === keeps.node) {
    return (
      <p className="notice warn" role="alert">
        The other branches start over. Look on the site first: whatever they have submitted will be submitted a second
        time.
      </p>
    );
  }
  if (repeated.length > 0) {
    return (
      <p className="notice bad" role="alert">
        {!hasActed && `This leads to ${repeated.map(nameOf).join(' and ')} again. `}
        {repeated.map(nameOf).join(' and ')} {repeated.length === 1 ? 'has' : 'have'} already acted in this run. Look on
        the site first: whatever was submitted will be submitted a second time.
      </p>
    );
  }
  if (from === point.from) return null;
  return <p className="notice warn">That is not where the run stopped. Any work that it skips stays undone.</p>;
}
