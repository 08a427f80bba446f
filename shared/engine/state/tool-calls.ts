// How the steps on a tool's path add up to the result that the model is given.
import type { StepError } from '../../contract/run.ts';
import type { CancelReason, FailReason } from '../../contract/stored-run.ts';
import type { Json } from '../../core/json.ts';
import { formatBytes, limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { gotNoReply } from '../../network/submits.ts';
import type { Pending } from '../../storage/flow-items.ts';
import type { Exchange, RunningCall } from '../../storage/llm-exchange.ts';
import { asText } from '../../workflow/expressions/templates.ts';
import { unknowable, type NodeResult } from './node-result.ts';

/** The failures that the model is told of. After any other, a site may have received anything. */
const toldToModel = new Set<FailReason | CancelReason>([
  'script_error',
  'script_failed',
  'invalid_input',
  'invalid_result',
  'no_answer',
  'model_error',
]);

/** Notes a step in the calls that it is part of. What it returns belongs to the nearest one, and not to the flow. */
export function noteInTools(
  agenda: Pending[],
  result: NodeResult,
  hasActed: boolean,
): { agenda: Pending[]; result: NodeResult } {
  const nearest = agenda.find((entry) => 'tool' in entry);
  if (!nearest) return { agenda, result };
  const { returned, handedOn, ...rest } = result;
  const value = returned === undefined ? handedOn : returned;
  const signs = {
    ...(hasActed && { hasActed }),
    ...(result.error && isUnknowable(result.error) && { isInDoubt: true }),
  };
  const noted = agenda.map((entry) => {
    if (!('tool' in entry)) return entry;
    const told = entry === nearest && value !== undefined && { result: textOf(value) };
    return { tool: withCall(entry.tool, { ...told, ...signs }) };
  });
  return { agenda: noted, result: rest };
}

/** The exchange once this ending has ended its tool. Undefined if the ending is no answer for the model. */
export function endTool(exchange: Exchange, { ending, error }: NodeResult & { kind: 'end' }): Exchange | undefined {
  if (ending.status === 'completed') {
    // With an error, a script has rejected a batch's item, which ends the item.
    if (error) return undefined;
    return withCall(exchange, { result: textOf(ending.result), hasFailed: ending.outcome === 'failure' });
  }
  if (!ending.error || !toldToModel.has(ending.reason) || isUnknowable(ending.error)) return undefined;
  return withCall(exchange, { result: ending.error.message, hasFailed: true });
}

/** An error of `system/http` keeps its own name, and says in its message that a request got no reply. */
function isUnknowable({ name, message }: StepError): boolean {
  return unknowable.has(name) || message.includes(gotNoReply);
}

function withCall(exchange: Exchange, change: Partial<RunningCall>): Exchange {
  return { ...exchange, call: exchange.call && { ...exchange.call, ...change } };
}

function textOf(value: Json): string {
  const text = asText(value);
  const cut = cutText(text, limits.toolResultBytes);
  return cut === text ? text : `${cut}\n(The rest is left out. The limit is ${formatBytes(limits.toolResultBytes)}.)`;
}
