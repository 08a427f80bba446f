import type { ReactNode } from 'react';
import type { Run, Workflow, WorkflowNode } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { duration } from '../format.ts';
import { WorkflowGraph } from '../graph/graph.tsx';
import type { PlacedEdge } from '../graph/layout.ts';
import type { NodeLook } from '../graph/node-card.tsx';
import type { EventLog } from './event-log.ts';

export interface RunParts {
  run: Run;
  workflow: Workflow | undefined;
  log: EventLog;
  /** The node that is at work. */
  current: string | undefined;
  /** The index of the step whose details are shown. */
  opened: number | undefined;
}

export function RunGraph({
  run: { id, steps },
  workflow,
  log,
  current,
  opened,
}: RunParts & { workflow: Workflow }): ReactNode {
  const all = [...steps, ...log.branchSteps];
  const visits = Map.groupBy(all, ({ node }) => node);
  const lastIndexes = new Map(steps.map(({ node }, index) => [node, index]));
  const taken = new Set(all.map(({ node, to, via }) => JSON.stringify([node, to, via === 'error'])));
  const selected = opened === undefined ? undefined : steps[opened]?.node;

  const lookOf = ({ key }: WorkflowNode): NodeLook => {
    const own = visits.get(key) ?? [];
    const last = own.at(-1);
    const index = key === current ? steps.length : lastIndexes.get(key);
    const state = key === current ? 'current' : !last ? 'idle' : last.error && !last.fellBack ? 'failed' : 'visited';
    const note =
      key === current
        ? 'now'
        : last
          ? `${own.length > 1 ? `${own.length}× · ` : ''}${duration(own.reduce((sum, { ms }) => sum + ms, 0))}`
          : '';
    return {
      address: index === undefined ? undefined : addresses.run(id, { step: index + 1 }),
      note,
      state: `${state} ${key === selected ? 'selected' : ''}`,
    };
  };
  const wasTaken = ({ from, to, kind }: PlacedEdge): boolean =>
    kind === 'branch' ? visits.has(to) : taken.has(JSON.stringify([from, to, kind === 'error']));
  return <WorkflowGraph {...{ workflow, lookOf, wasTaken }} focus={selected ?? current ?? steps.at(-1)?.node} />;
}
