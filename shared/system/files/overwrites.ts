// Branches share a run's files, so one can replace what another has written. That is allowed, but never silent.
import { rootFlow, type FlowItem } from '../../storage/flow-items.ts';
import type { Table } from '../../storage/table.ts';
import type { Overwrite } from './working-folder.ts';

/** A branch, by the step that started it and its index among that step's branches. */
interface Fork {
  fanOut: string;
  node: string;
  index: number;
}

/** Returns a warning if `flow` has overwritten the work of a branch that the graph does not order before it. */
export async function overwriteWarning(
  flows: Table<FlowItem>,
  flow: string,
  { path, writers }: Overwrite,
): Promise<string | undefined> {
  for (const writer of writers.filter((each) => each !== flow && each !== rootFlow).reverse()) {
    const [ours, theirs] = await Promise.all([forksTo(flows, flow), forksTo(flows, writer)]);
    const rival = theirs.find(({ fanOut, index }) => ours.some((own) => own.fanOut === fanOut && own.index !== index));
    if (!rival) continue;
    const cause = `This branch replaced or removed ${path} without reading what branch ${rival.index} of "${rival.node}" wrote to it`;
    return `${cause}, so that write is lost. Give each branch its own file, or only append to a file that they share.`;
  }
  return undefined;
}

async function forksTo(flows: Table<FlowItem>, flow: string): Promise<Fork[]> {
  const branch = flow === rootFlow ? undefined : (await flows.get(flow))?.branch;
  if (!branch) return [];
  const fanOut = flow.slice(0, flow.lastIndexOf('-'));
  return [...(await forksTo(flows, branch.parent)), { fanOut, node: branch.node, index: branch.index }];
}
