import type { ReactNode } from 'react';
import type { Run, Step, Workflow, WorkflowNode } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { duration } from '../format.ts';
import { WorkflowGraph } from '../graph/graph.tsx';
import type { PlacedEdge } from '../graph/geometry.ts';
import type { NodeDisplay } from '../graph/node-card.tsx';
import { isStepEnd, type EventLog } from './event-log.ts';

export interface RunViewState {
  run: Run;
  workflow: Workflow | undefined;
  log: EventLog;
  /** This is the key of the node that is running now. */
  current: string | undefined;
  /** This is the index of the step whose details are shown. */
  opened: number | undefined;
}

const hasFailed = ({ error, fellBack }: Pick<Partial<Step>, 'error' | 'fellBack'>): boolean => !!error && !fellBack;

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
  // A branch's steps are shown under the step of its fan-out. After a resume, only the newest such step counts.
  const ofBranches = [...log.byStep].map(
    ([index, events]) => [index, events.filter(isStepEnd).filter(({ flow }) => flow)] as const,
  );
  const lastOfBranches = new Map(ofBranches.flatMap(([index, ends]) => ends.map(({ node }) => [node, index] as const)));
  const newest = ofBranches.flatMap(([index, ends]) =>
    ends.filter(({ node, item }) => item === undefined && lastOfBranches.get(node) === index),
  );
  const lastInBranch = new Map(newest.map((step) => [`${step.flow} ${step.node}`, step]));
  const failedInBranches = Map.groupBy([...lastInBranch.values()].filter(hasFailed), ({ node }) => node);

  const displayOf = ({ key }: WorkflowNode): NodeDisplay => {
    const nodeSteps = stepsByNode.get(key) ?? [];
    const last = nodeSteps.at(-1);
    const inBranches = failedInBranches.get(key) ?? [];
    const index = key === current ? steps.length : (lastIndexes.get(key) ?? lastOfBranches.get(key));
    const state =
      key === current
        ? 'current'
        : !last || last.wasNotRun
          ? 'idle'
          : hasFailed(last) || inBranches.length > 0
            ? 'failed'
            : 'visited';
    const repeats = nodeSteps.length > 1 ? `${nodeSteps.length}× · ` : '';
    const total = last ? duration(nodeSteps.reduce((sum, { ms }) => sum + ms, 0)) : '';
    return {
      address: index === undefined ? undefined : addresses.run(id, { step: index + 1 }),
      note: key === current ? 'now' : last?.wasNotRun ? 'stopped here' : repeats + total,
      warnings:
        inBranches.length > 0
          ? [
              {
                text: `failed in ${inBranches.length.toLocaleString()} ${inBranches.length === 1 ? 'branch' : 'branches'}`,
                tone: 'wrong',
              },
            ]
          : [],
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
