import { useState, type ReactNode } from 'react';
import type { ScriptProposal } from '../../shared/client/index.ts';
import { useAction } from '../hooks.ts';
import { Problem } from '../parts.tsx';

export function ScriptThisNode({
  workflow,
  node,
  hasAScript,
  onAttached,
}: {
  workflow: string;
  node: string;
  hasAScript: boolean;
  onAttached: () => void;
}): ReactNode {
  const [proposal, setProposal] = useState<ScriptProposal>();
  const { run, isBusy, error } = useAction();
  const propose = (): void => run(async (client) => setProposal(await client.proposeScript(workflow, node)));
  const attach = (seen: ScriptProposal): void =>
    run((client) =>
      client
        .attachScript(workflow, node, seen)
        .then(onAttached)
        .finally(() => setProposal(undefined)),
    );

  return (
    <section className="divided">
      <h3>{hasAScript ? 'Repair from a fallback' : 'Pay for the model once'}</h3>
      <p className="hint">
        {hasAScript
          ? 'Proposes a change from what the model did when it last took over.'
          : 'Writes a script from what the model did here in past runs. You see it first.'}
      </p>
      <Problem error={error} />
      {proposal ? (
        <>
          <pre className="diff" tabIndex={0}>
            {proposal.diff
              .trimEnd()
              .split('\n')
              .map((line, index) => (
                <span
                  key={index}
                  className={
                    /^(\+\+\+|---|@@|=)/.test(line)
                      ? 'faint'
                      : line.startsWith('+')
                        ? 'added'
                        : line.startsWith('-')
                          ? 'removed'
                          : ''
                  }
                >
                  {line}
                  {'\n'}
                </span>
              ))}
          </pre>
          <div className="row">
            <button className="primary" disabled={isBusy} onClick={() => attach(proposal)}>
              {proposal.isARepair ? 'Apply the repair' : 'Attach this script'}
            </button>
            <button onClick={() => setProposal(undefined)}>Not now</button>
          </div>
        </>
      ) : (
        <div>
          <button disabled={isBusy} onClick={propose}>
            {hasAScript ? 'Propose a repair' : 'Script this node'}
          </button>
        </div>
      )}
    </section>
  );
}
