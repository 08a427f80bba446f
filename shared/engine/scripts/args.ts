import { StepwrightError } from '../../core/errors.ts';
import { own, type Json, type JsonObject } from '../../core/json.ts';
import { lookUp, parsePath } from '../../workflow/expressions/data-paths.ts';
import type { BrowserNode } from '../../workflow/model/graph.ts';
import { propertiesOf, requiredOf } from '../../workflow/schemas/coerce.ts';
import { applySchema } from '../../workflow/schemas/inputs.ts';
import { describeMismatches, mismatches } from '../../workflow/schemas/user-schema.ts';
import type { FlowData } from '../state/flow-data.ts';
import { ScriptNotRun } from '../state/once.ts';

/** A script's `args`, with defaults, and the names of the inputs that are left for the model to compose. */
export function resolveArgs(
  { inputs, pins }: BrowserNode,
  data: FlowData,
): { args?: JsonObject; unresolved: string[] } {
  if (!inputs) return { unresolved: [] };
  const { variables } = data;
  const valueOf = (name: string): Json | undefined => {
    const pin = pins.get(name);
    if (pin?.from === 'dictionary') return lookUp(data.dictionary, parsePath(pin.path ?? name));
    if (pin?.from === 'node_output') return data.outputOf(pin.node, name);
    return pin?.from === 'llm' ? undefined : own(pin ? data.inputs : variables, name);
  };
  const required = requiredOf(inputs).filter((name) => typeof name === 'string');
  const declared = [...new Set([...Object.keys(propertiesOf(inputs)), ...required])];
  const found = declared.map((name) => [name, valueOf(name)] as const).filter(([, value]) => value !== undefined);
  const args = applySchema(inputs, Object.fromEntries(found) as JsonObject);
  for (const [name, pin] of pins) {
    if (pin.from === 'dictionary' && !Object.hasOwn(args, name))
      throw new ScriptNotRun(
        'InvalidArgs',
        `The input "${name}" is pinned to dictionary.${pin.path ?? name}, which has no value. Set it before this node.`,
      );
  }
  return { args, unresolved: declared.filter((name) => !Object.hasOwn(args, name) || pins.get(name)?.from === 'llm') };
}

export function checkArgs({ inputs }: BrowserNode, args: JsonObject | undefined): void {
  const found = inputs ? mismatches(inputs, args) : [];
  if (found.length === 0) return;
  throw new StepwrightError(
    'InvalidArgs',
    `The node's inputs do not fit its schema: ${describeMismatches('args', found)}.`,
  );
}
