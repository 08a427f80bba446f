import { useState, type ReactNode } from 'react';
import type { Run, Workflow } from '../../shared/client/index.ts';
import { useCan } from '../access/use-access.ts';
import { LiveView } from './live-view.tsx';
import { nodeName } from './names.ts';
import { RepairLink, useTeachesRepair } from './repair-link.tsx';
import { TakeoverPanel } from './takeover.tsx';

interface SectionProps {
  run: Run;
  workflow: Workflow | undefined;
}

/** The part of a run's view in which a person watches its page or works in it. */
export function LiveSection({ run, workflow }: SectionProps): ReactNode {
  const [chosen, setChosen] = useState<string>();
  const takeovers = useCan('operate') ? run.questions.filter(({ takeover }) => takeover) : [];
  const question = takeovers.find(({ id }) => id === chosen) ?? takeovers[0];
  // A question that comes later must not take the place of the page that a person works in.
  if (question && question.id !== chosen) setChosen(question.id);
  if (run.ok !== null) return <RepairOffer run={run} workflow={workflow} />;

  const usesBrowser = workflow?.graph.nodes.some(({ type }) => type === 'browser') ?? true;
  return (
    <>
      {question?.takeover && (
        <TakeoverPanel key={question.id} runId={run.id} {...{ workflow, question }} takeover={question.takeover}>
          {takeovers.length > 1 && (
            <label className="row">
              {takeovers.length} pages need a person:
              <select value={question.id} onChange={({ target }) => setChosen(target.value)}>
                {takeovers.map(({ id, node }, at) => (
                  <option key={id} value={id}>
                    {at + 1}. {nodeName(workflow, node)}
                  </option>
                ))}
              </select>
            </label>
          )}
        </TakeoverPanel>
      )}
      {usesBrowser && run.status !== 'queued' && !run.isAbandoned && question?.takeover?.flow !== 'root' && (
        // The key closes the view when a page is handed over, which also ends its "pausing".
        <LiveView key={`beside ${question?.id}`} runId={run.id} workflow={workflow} />
      )}
    </>
  );
}

function RepairOffer({ run, workflow }: SectionProps): ReactNode {
  const nodes = new Set(run.steps.filter(useTeachesRepair(run)).map(({ node }) => node));
  return [...nodes].map((node) => (
    <p key={node} className="notice warn">
      The script of "{nodeName(workflow, node)}" failed, and a person finished the step.{' '}
      <RepairLink run={run} node={node} />
    </p>
  ));
}
