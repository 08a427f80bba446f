// What is wrong with a run, above everything else on its page.
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Run, Workflow } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { FailedBranchNotices } from './failed-branches.tsx';

const firstLine = (text: string): string => text.split('\n')[0] ?? '';

interface Props {
  run: Run;
  workflow: Workflow | undefined;
}

export function RunBanner(props: Props): ReactNode {
  return (
    <>
      <EndNotice {...props} />
      <FailedBranchNotices {...props} />
    </>
  );
}

function EndNotice({ run, workflow }: Props): ReactNode {
  const { id, error, steps, reason, isAbandoned } = run;
  if (isAbandoned) {
    return (
      <div className="notice bad" role="alert">
        <strong>Nothing is running this run.</strong>
        <p>Its process has ended, and it stays as it is until you resume it or cancel it.</p>
      </div>
    );
  }
  if (!error) return null;

  // If a script fails and no model can take over, the run's error is about the model and the step's is the cause.
  const index = steps.findLastIndex((step) => step.node === error.node && step.error && !step.fellBack);
  if (reason === 'branch_failed' && steps[index]?.failedBranches) return null;
  const cause = firstLine((reason === 'model_unavailable' ? (steps[index]?.error ?? error) : error).message);
  const name = workflow?.graph.nodes.find(({ key }) => key === error.node)?.name ?? error.node;
  return (
    <div className="notice bad">
      <strong>{cause}</strong>
      <p>
        {reason === 'rehearsal_failed' ? 'The rehearsal found this at' : 'The run stopped at'}{' '}
        {index < 0 ? name : <Link to={addresses.run(id, { step: index + 1 })}>{`step ${index + 1}, ${name}`}</Link>}
        {cause !== firstLine(error.message) && ', and no model is set to take over from the script'}.{' '}
        <span className="hint">{reason}</span>
      </p>
    </div>
  );
}
