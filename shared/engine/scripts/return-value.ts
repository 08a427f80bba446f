// Turns what a script returned into variables and a handoff. None of it is trusted.
import { isObject, own, type Json, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import type { BrowserNode } from '../../workflow/model/graph.ts';
import type { StepContext } from '../context.ts';
import { checkDepth, checkSize, type FlowData } from '../state/flow-data.ts';
import { readHandoff, type Handoff, type Variable } from './handoff.ts';
import type { Returned } from './script.ts';

export function readReturnValue(
  context: StepContext,
  node: BrowserNode,
  outcome: Returned,
): { data: FlowData; handoff: Handoff | undefined } {
  checkDepth([outcome.returned, outcome.dictionary], limits.valueDepth + 1);
  const handoff = outcome.isHandoff ? readHandoff(context, node, outcome.returned) : undefined;
  return { data: dataAfter(context, handoff?.variables ?? variablesOf(outcome.returned as Json), outcome), handoff };
}

/** Of what a flow script returns, only a plain object becomes variables. */
export function readExecValue(context: StepContext, outcome: Returned): { data: FlowData; returned: Json | undefined } {
  checkDepth([outcome.returned, outcome.dictionary], limits.valueDepth + 1);
  const returned = outcome.returned as Json | undefined;
  const data = dataAfter(context, isObject(returned) ? variablesOf(returned) : [], outcome);
  checkSize('The return value', returned ?? null, limits.variablesBytes);
  return { data, returned: context.secrets.mask(returned) };
}

/** `data` with these outputs of the current node, masked and within the limits. */
export function withVariables(
  { secrets, state }: StepContext,
  data: FlowData,
  variables: Variable[],
  dictionary?: JsonObject,
): FlowData {
  const outputs = variables.map(({ name, value, ...rest }) => ({
    ...rest,
    node: state.node,
    name: secrets.mask(name),
    value: secrets.mask(value),
  }));
  return (dictionary ? data.withMaskedDictionary(dictionary, secrets) : data).with(outputs).checkLimits();
}

function dataAfter(context: StepContext, variables: Variable[], { dictionary, untouched }: Returned): FlowData {
  if (!isObject(dictionary))
    throw new TypeError('dictionary must stay an object. Set its keys, and do not replace it.');
  const after = withKeptValues(context.data.dictionary, dictionary, new Set(untouched));
  return withVariables(context, context.data, variables, after);
}

/** The script's dictionary, in which each value that has not changed is the one from `before`. Undefined if nothing has. */
function withKeptValues(before: JsonObject, left: JsonObject, untouched: Set<string>): JsonObject | undefined {
  const entries = Object.entries(left).map(([key, value]) => {
    const old = own(before, key);
    const isKept = old !== undefined && (untouched.has(key) || JSON.stringify(value) === JSON.stringify(old));
    return [key, isKept ? old : value] as const;
  });
  const keys = Object.keys(before);
  const isSame =
    entries.length === keys.length && entries.every(([key, value], at) => key === keys[at] && value === before[key]);
  return isSame ? undefined : Object.fromEntries(entries);
}

function variablesOf(returned: Json | undefined): Variable[] {
  if (returned === undefined || returned === null) return [];
  return isObject(returned)
    ? Object.entries(returned).map(([name, value]) => ({ name, value }))
    : [{ name: 'script_output', value: returned }];
}
