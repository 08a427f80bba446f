// The nodes that steer a flow by its data.
import { LimitError, StepwrightError } from '../../core/errors.ts';
import type { Json, JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { LoopPosition } from '../../storage/run-items.ts';
import { digest } from '../../storage/table.ts';
import { parseCondition } from '../../workflow/expressions/condition.ts';
import { keysOf, withValueAt } from '../../workflow/expressions/data-paths.ts';
import type { AssignNode, CallNode, ConditionNode, LoopNode } from '../../workflow/model/graph.ts';
import { asText, expand } from '../../workflow/expressions/templates.ts';
import { agendaOf } from '../state/agenda.ts';
import type { Flow } from '../step/flow.ts';
import { checkSize, type FlowData } from '../state/flow-data.ts';
import { scopesFor } from '../scopes.ts';
import { onward, type Visit } from '../state/node-result.ts';

export async function visitAssignNode(flow: Flow, node: AssignNode): Promise<Visit> {
  if (node.set.length === 0) return onward(node);
  const scopes = await scopesFor(
    flow,
    node.set.map(([, value]) => value),
  );
  for (const [path, value] of node.set) {
    scopes.dictionary = withValueAt(scopes.dictionary, keysOf(path), expand(value, scopes));
    // Each write can double the size.
    checkSize('The dictionary', scopes.dictionary, limits.dictionaryBytes);
  }
  return { ...onward(node), data: withDictionary(flow, scopes.dictionary) };
}

export async function visitConditionNode(flow: Flow, node: ConditionNode): Promise<Visit> {
  const holds = parseCondition(node.if)(await scopesFor(flow, node.if));
  return holds ? onward(node) : { next: { paths: node.else, via: 'else' } };
}

export async function visitLoopNode(flow: Flow, node: LoopNode): Promise<Visit> {
  const items = await itemsOf(flow, node);
  const list = digest(JSON.stringify(items));
  const positions = await loopsOf(flow);
  const last = positions.find((position) => position.node === node.key && position.list === list);
  const given = last ? last.given - Number(last.again ?? false) : 0;
  const others = positions.filter((position) => position.node !== node.key);
  const item = items[given];
  if (item === undefined) return { ...onward(node), loops: others };
  return {
    next: { paths: node.body, via: 'body' },
    loops: [...others, { node: node.key, list, given: given + 1 }],
    data: withDictionary(flow, withValueAt(flow.data.dictionary, keysOf(node.as), item)),
  };
}

export async function visitCallNode(flow: Flow, node: CallNode): Promise<Visit> {
  if ((await agendaOf(flow)).filter((pending) => 'call' in pending).length >= limits.callDepth) {
    throw new LimitError(
      `Calls are nested ${limits.callDepth} deep, which is the limit. End a call's paths, and do not lead them back to it.`,
    );
  }
  return { next: { paths: [node.flow], via: 'flow' }, isCall: true };
}

export async function loopsOf({ state, store }: Flow): Promise<LoopPosition[]> {
  return state.loops ? store.values.read(state.loops) : [];
}

export async function itemsOf(flow: Flow, node: { items: Json }): Promise<Json[]> {
  const items = expand(node.items, await scopesFor(flow, node.items));
  if (Array.isArray(items)) return items;
  const found = items === null ? 'nothing' : cutText(JSON.stringify(flow.secrets.mask(items)), 200);
  throw new StepwrightError(
    'InvalidInput',
    `items must be a list, but ${asText(node.items)} is ${found}. Set it before this node.`,
  );
}

function withDictionary({ data, secrets }: Flow, dictionary: Json): FlowData {
  return data.with([], secrets.mask(dictionary as JsonObject)).checkLimits();
}
