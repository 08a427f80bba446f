import { StepwrightError } from '../core/errors.ts';
import { own, type Json, type JsonObject } from '../core/json.ts';
import { propertiesOf, requiredOf } from '../workflow/coerce.ts';
import type { BrowserNode } from '../workflow/graph.ts';
import { applySchema } from '../workflow/inputs.ts';
import { describeMismatches, mismatches } from '../workflow/user-schema.ts';
import type { FlowData } from './flow-data.ts';

/** A script's `args`, with defaults, and the inputs that nothing else resolves. */
export function resolveArgs({ inputs, pins }: BrowserNode, data: FlowData): { args?: JsonObject; open: string[] } {
  if (!inputs) return { open: [] };
  const { variables } = data;
  const valueOf = (name: string): Json | undefined => {
    const pin = pins.get(name);
    if (pin?.from === 'node_output') return data.outputOf(pin.node, name);
    return pin?.from === 'llm' ? undefined : own(pin ? data.inputs : variables, name);
  };
  const required = requiredOf(inputs).filter((name) => typeof name === 'string');
  const declared = [...new Set([...Object.keys(propertiesOf(inputs)), ...required])];
  const found = declared.map((name) => [name, valueOf(name)] as const).filter(([, value]) => value !== undefined);
  const args = applySchema(inputs, Object.fromEntries(found) as JsonObject);
  return { args, open: declared.filter((name) => !Object.hasOwn(args, name) || pins.get(name)?.from === 'llm') };
}

export function checkArgs({ inputs }: BrowserNode, args: JsonObject | undefined): void {
  const found = inputs ? mismatches(inputs, args) : [];
  if (found.length === 0) return;
  throw new StepwrightError(
    'InvalidArgs',
    `The node's inputs do not fit its schema: ${describeMismatches('args', found)}.`,
  );
}
