import { useEffect, useRef, type ReactNode } from 'react';
import type { DraftNode, RecordingDraft } from '../../shared/client/index.ts';
import { Empty } from '../parts.tsx';
import { NameInput, StepRow } from './step-row.tsx';
import type { Recording } from './use-recording.ts';

const roles = { setup: 'Signs in, once', repeatable: 'Safe to repeat', submit: 'Submits' } as const;

export function NodeList({ draft, recording }: { draft: RecordingDraft; recording: Recording }): ReactNode {
  const { nodes, nextStep, before } = draft;
  const { removed = [], nodes: planned = {} } = recording.plan;
  const list = useRef<HTMLDivElement>(null);
  const hasEnded = planned[nextStep]?.isJoined === false;
  const lastFrom = nodes.at(-1)?.from;
  useEffect(() => {
    list.current?.scrollTo({ top: list.current.scrollHeight });
  }, [nextStep, hasEnded, lastFrom]);

  return (
    <div ref={list} className="recorded-nodes">
      {nodes.length === 0 && <Empty title="No steps yet">What you do on the page shows here.</Empty>}
      {nodes.map((node, at) => (
        <section key={node.from} className={`recorded-node ${node.role}`} aria-label={`Node ${node.key}`}>
          <NodeHeader
            node={node}
            recording={recording}
            canJoin={at > 0}
            canSetUp={before === null && nodes.slice(0, at).every(({ role }) => role === 'setup')}
          />
          <ol>
            {node.opens !== null && (
              <li className="faint">
                Open <code>{node.opens}</code>
              </li>
            )}
            {node.steps.map((step) => (
              <StepRow key={step.id} {...{ step, node, draft, recording }} />
            ))}
          </ol>
          {node.role === 'submit' && !node.isConfirmed && (
            <p className="hint caution">It waits for nothing yet that is new since the submit.</p>
          )}
        </section>
      ))}
      {hasEnded && <p className="hint">Your next step begins a new node.</p>}
      {removed.length > 0 && (
        <button
          className="link"
          onClick={() => recording.change((plan) => ({ ...plan, removed: removed.slice(0, -1) }))}
        >
          Bring back the step that was removed last
        </button>
      )}
    </div>
  );
}

function NodeHeader({
  node: { from, key, role },
  recording: { changeNode },
  canJoin,
  canSetUp,
}: {
  node: DraftNode;
  recording: Recording;
  canJoin: boolean;
  canSetUp: boolean;
}): ReactNode {
  return (
    <header>
      <NameInput label="The node's name" value={key} onChange={(name) => changeNode(from, { name })} />
      <select
        aria-label="What the node does"
        value={role}
        onChange={({ target }) => changeNode(from, { role: target.value as DraftNode['role'] })}
      >
        {Object.entries(roles)
          .filter(([value]) => value !== 'setup' || canSetUp)
          .map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
      </select>
      {canJoin && (
        <button
          className="quiet"
          title="Join with the node above"
          aria-label="Join with the node above"
          onClick={() => changeNode(from, { isJoined: true, role: undefined })}
        >
          Join
        </button>
      )}
    </header>
  );
}
