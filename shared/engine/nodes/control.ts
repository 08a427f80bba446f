// The nodes that steer or end a flow by its data.
import { LimitError, StepwrightError } from '../../core/errors.ts';
import { own, type Json, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { remembered } from '../../core/remembered.ts';
import { cutText } from '../../core/text.ts';
import { digest } from '../../storage/table.ts';
import { parseCondition } from '../../workflow/expressions/condition.ts';
import { parsePath, withValueAt } from '../../workflow/expressions/data-paths.ts';
import { asText, expand, placeholdersIn, solePlaceholder, valueIn } from '../../workflow/expressions/templates.ts';
import {
  followsKeen,
  type AssignNode,
  type CallNode,
  type ConditionNode,
  type LoopNode,
  type OutputNode,
} from '../../workflow/model/graph.ts';
import { describeMismatches, mismatches } from '../../workflow/schemas/user-schema.ts';
import type { StepContext } from '../context.ts';
import type { FlowData } from '../state/flow-data.ts';
import { failFlow, follow, stepErrorOf, type NodeResult } from '../state/node-result.ts';

/** A loop meets the same list in every pass, and must not go through all of it each time. */
const digestOf = remembered((list: Json[]) => digest(JSON.stringify(list)));
const isLiteral = remembered((list: Json[]) => placeholdersIn(list).length === 0);

export async function runAssignNode(context: StepContext, node: AssignNode): Promise<NodeResult> {
  if (node.set.length === 0) return follow(node.next);
  const scopes = await context.scopesFor(node.set.map(([, value]) => value));
  let { data } = context;
  for (const [path, value] of node.set) {
    const dictionary = withValueAt(
      data.dictionary,
      parsePath(path),
      expand(value, { ...scopes, dictionary: data.dictionary }),
    );
    // The size is checked after each write, because each can double it.
    data = data.with([], dictionary as JsonObject).checkDictionarySize();
  }
  return { ...follow(node.next), data: data.withMaskedDictionary(data.dictionary, context.secrets).checkLimits() };
}

export async function runConditionNode({ scopesFor }: StepContext, node: ConditionNode): Promise<NodeResult> {
  return parseCondition(node.if)(await scopesFor(node.if)) ? follow(node.next) : follow(node.else, 'else');
}

export async function runLoopNode(context: StepContext, node: LoopNode): Promise<NodeResult> {
  const { values, state, workflow } = context;
  const positions = await values.readList(state.loops);
  const position = positions.find((each) => each.node === node.key);
  const current = await itemsOf(context, node);
  // A Keen loop walks its list as it was when the loop began.
  const items = position?.first && position.list !== digestOf(current) ? await values.read(position.first) : current;
  const list = digestOf(items);
  const last = position?.list === list ? position : undefined;
  if (position && !last && items.length > 0) {
    const text = `The loop starts again from its first item, because its list has changed since it handed out item ${position.given}. Items may be handled twice. Do not change the list in the loop's body.`;
    context.events.emit({ type: 'log.warning', node: node.key, text });
  }
  const given = last ? last.given - Number(last.again ?? false) : 0;
  const others = positions.filter((each) => each !== position);
  const item = items[given];
  if (item === undefined) return { ...follow(node.next), loops: others };
  const first = last?.first ?? (followsKeen(workflow) ? await values.write(items) : undefined);
  return {
    ...follow(node.body, 'body'),
    loops: [...others, { node: node.key, list, given: given + 1, first }],
    startsNextPass: last && !last.again,
    data: withDictionary(context, withValueAt(context.data.dictionary, parsePath(node.as), item)),
  };
}

export async function runCallNode({ values, state }: StepContext, node: CallNode): Promise<NodeResult> {
  if ((await values.readList(state.agenda)).filter((pending) => 'call' in pending).length >= limits.callDepth) {
    throw new LimitError(
      `Calls are nested ${limits.callDepth} deep, which is the limit. Let a call's paths end, and do not lead them back to the call.`,
    );
  }
  return { kind: 'call', node: node.flow };
}

export async function runOutputNode(context: StepContext, node: OutputNode): Promise<NodeResult> {
  const scopes = await context.scopesFor(node.result ?? null);
  const result = node.result === undefined ? (own(scopes.variables, 'output') ?? null) : expand(node.result, scopes);
  const found = node.schema ? mismatches(node.schema, result) : [];
  if (found.length === 0)
    return {
      kind: 'end',
      ending: { status: 'completed', outcome: node.outcome, result: context.secrets.mask(result) },
    };
  const message = `The result does not fit the node's schema: ${describeMismatches('result', found)}.`;
  return failFlow('invalid_result', stepErrorOf(context, node, new StepwrightError('InvalidResult', message)));
}

export async function itemsOf({ scopesFor, secrets, workflow }: StepContext, node: { items: Json }): Promise<Json[]> {
  if (Array.isArray(node.items) && isLiteral(node.items)) return node.items;
  const [scopes, path] = [await scopesFor(node.items), solePlaceholder(node.items)];
  // `expand` would measure the list, though one value cannot pass its limit.
  const items = (path && valueIn(scopes, path)) || expand(node.items, scopes);
  if (Array.isArray(items)) return items;
  if (followsKeen(workflow)) return [];
  const found = items === null ? 'nothing' : cutText(JSON.stringify(secrets.mask(items)), 200);
  const message = `items must be a list, but ${asText(node.items)} is ${found}. Set it before this node.`;
  throw new StepwrightError('InvalidInput', message);
}

function withDictionary({ data, secrets }: StepContext, dictionary: Json): FlowData {
  return data.withMaskedDictionary(dictionary as JsonObject, secrets).checkLimits();
}
