import type { ReactNode } from 'react';
import type { ScriptProposal } from '../../shared/client/index.ts';
import { api, queryClient } from '../connection.ts';
import { Diff } from '../diff.tsx';
import { scrollIntoView, useSingleMutation } from '../hooks.ts';
import { ErrorNotice } from '../parts.tsx';
import { queries } from '../queries.ts';

export function ScriptThisNode({
  workflow,
  node,
  hasScript,
}: {
  workflow: string;
  node: string;
  hasScript: boolean;
}): ReactNode {
  const attach = useSingleMutation({
    mutationFn: (shown: ScriptProposal) => api().attachScript(workflow, node, shown),
    // The notice waits for the new script, which would push it out of sight.
    onSuccess: () => queryClient.invalidateQueries({ queryKey: queries.workflow(workflow).queryKey }),
    onSettled: (): void => propose.reset(),
  });
  const propose = useSingleMutation({ mutationFn: () => api().proposeScript(workflow, node), onMutate: attach.reset });
  const proposal = propose.data;
  const isPending = propose.isPending || attach.isPending;

  return (
    <section className="divided">
      <h3>{hasScript ? 'Repair the script' : 'Replace the model with a script'}</h3>
      <p className="hint">
        {hasScript
          ? 'Proposes a change from what the model or a person did when the script last failed. It calls no model.'
          : 'Writes a script from what the model did here in past runs. You review it before it is attached.'}
      </p>
      <ErrorNotice error={propose.error ?? attach.error} />
      {attach.isSuccess && (
        <p className="notice good" role="status" ref={scrollIntoView}>
          {attach.variables.isARepair ? 'The repair is applied' : 'The script is attached'}, in{' '}
          <code>{attach.variables.script}</code>. New runs use it.
        </p>
      )}
      {proposal ? (
        <>
          <Diff text={proposal.diff} />
          <div className="row" ref={scrollIntoView}>
            <button className="primary" disabled={isPending} onClick={() => attach.mutate(proposal)}>
              {proposal.isARepair ? 'Apply the repair' : 'Attach this script'}
            </button>
            <button onClick={propose.reset}>Not now</button>
          </div>
        </>
      ) : (
        <div>
          <button disabled={isPending} onClick={() => propose.mutate()}>
            {hasScript ? 'Propose a repair' : 'Script this node'}
          </button>
        </div>
      )}
    </section>
  );
}
