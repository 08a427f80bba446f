// Branches and lanes run in no fixed order, so a test tells their work apart by where in the run it happened.
import type { HarnessedFlow } from '../engine/state/harness.ts';
import { rootFlow } from '../storage/flow-items.ts';
import { nodeOf } from '../workflow/model/graph.ts';

export const rootPlace = 'run';

/** Names such as `run`, `item 3`, `each_invoice[2]` and `claims lane 1`. */
export class Places {
  readonly #flows = new Map<string, { name: string; takesItems: boolean }>();

  /** Returns a function that gives the flow's current place. */
  add(flow: HarnessedFlow): () => string {
    const [{ flowId }, { branch }] = [flow.store, flow.state];
    if (!branch) this.#flows.set(flowId, { name: rootPlace, takesItems: true });
    else {
      const isLane = nodeOf(flow.workflow, branch.node).type === 'batch';
      const parent = this.of(branch.parent, branch.sending?.index);
      const own = isLane ? `${branch.node} lane ${branch.index}` : `${branch.node}[${branch.index}]`;
      this.#flows.set(flowId, { name: parent === rootPlace ? own : `${parent} > ${own}`, takesItems: isLane });
    }
    return () => this.of(flowId, flow.itemIndex);
  }

  of(flowId = rootFlow, item?: number): string {
    const { name = flowId, takesItems = false } = this.#flows.get(flowId) ?? {};
    return takesItems && item !== undefined ? `item ${item}` : name;
  }
}

/** How many lanes get to sign in, and how often, depends on timing. So a test compares them as one. */
export function withoutLane(place: string): string {
  return place.replace(/ lane \d+/g, ' lanes');
}

export function isOfLanes(place: string): boolean {
  return place.includes(' lanes');
}
