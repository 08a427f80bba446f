import type { ReactNode } from 'react';
import type { Run, Workflow, WorkflowNode } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { duration } from '../format.ts';
import { WorkflowGraph } from '../graph/graph.tsx';
import type { PlacedEdge } from '../graph/geometry.ts';
import type { NodeDisplay } from '../graph/node-card.tsx';
import type { EventLog } from './event-log.ts';

export interface RunViewState {
  run: Run;
  workflow: Workflow | undefined;
  log: EventLog;
  /** This is the key of the node that is running now. */
  current: string | undefined;
  /** This is the index of the step whose details are shown. */
  opened: number | undefined;
}

export function RunGraph({
  run: { id, steps },
  workflow,
  log,
  current,
  opened,
}: RunViewState & { workflow: Workflow }): ReactNode {
  const all = [...steps, ...log.branchSteps];
  const stepsByNode = Map.groupBy(all, ({ node }) => node);
  const lastIndexes = new Map(steps.map(({ node }, index) => [node, index]));
  const taken = new Set(all.map(({ node, to, via }) => JSON.stringify([node, to, via === 'error'])));
  const selected = opened === undefined ? undefined : steps[opened]?.node;

  const displayOf = ({ key }: WorkflowNode): NodeDisplay => {
    const nodeSteps = stepsByNode.get(key) ?? [];
    const last = nodeSteps.at(-1);
    const index = key === current ? steps.length : lastIndexes.get(key);
    const state =
      key === current
        ? 'current'
        : !last || last.wasNotRun
          ? 'idle'
          : last.error && !last.fellBack
            ? 'failed'
            : 'visited';
    const repeats = nodeSteps.length > 1 ? `${nodeSteps.length}× · ` : '';
    const total = last ? duration(nodeSteps.reduce((sum, { ms }) => sum + ms, 0)) : '';
    return {
      address: index === undefined ? undefined : addresses.run(id, { step: index + 1 }),
      note: key === current ? 'now' : last?.wasNotRun ? 'stopped here' : repeats + total,
      state: `${state} ${key === selected ? 'selected' : ''}`,
    };
  };
  // The steps with which a batch starts these paths are not in the record.
  const batches = new Set(workflow.graph.nodes.flatMap(({ key, type }) => (type === 'batch' ? [key] : [])));
  const wasTaken = ({ from, to, kind }: PlacedEdge): boolean => {
    if (kind === 'lost') return log.hasLostBrowser;
    if (kind === 'join') return stepsByNode.has(from) && stepsByNode.has(to);
    return kind === 'branch' || (batches.has(from) && ['setup', 'flow', 'check'].includes(kind))
      ? stepsByNode.has(to)
      : taken.has(JSON.stringify([from, to, kind === 'error']));
  };
  return <WorkflowGraph {...{ workflow, displayOf, wasTaken }} focus={selected ?? current ?? steps.at(-1)?.node} />;
}
