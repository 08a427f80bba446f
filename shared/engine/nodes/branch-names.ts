// What people call a branch, and what they are told of those that failed.
import type { FailedBranch, StepError } from '../../contract/run.ts';
import { isObject, type Json } from '../../core/json.ts';
import { cutText } from '../../core/text.ts';
import type { Branch } from '../../storage/flow-items.ts';
import { asText } from '../../workflow/expressions/templates.ts';

const [nameBytes, reasonBytes, namedInMessage] = [80, 400, 3];

/** An object goes by its `id`, `name` or the like, or else by its plain values. */
export function nameOfItem(item: Json): string | undefined {
  const fields = Object.entries(isObject(item) ? item : { item }).filter(([, value]) => typeof value !== 'object');
  const naming = fields.filter(([key]) => /^(id|key|name|title|number)$/i.test(key));
  const text = (naming.length > 0 ? naming : fields).map(([, value]) => asText(value)).join(', ');
  return cutText(text.replace(/\s+/g, ' ').trim(), nameBytes) || undefined;
}

export function failedBranchOf(
  { index, name = `Branch ${index + 1}` }: Pick<Branch, 'index' | 'name'>,
  { error, result }: { error: StepError | null; result: Json },
): FailedBranch {
  const outcome = `It ended with the outcome failure${result === null ? '.' : `: ${asText(result)}`}`;
  const reason = cutText(error ? causeOf(error) : outcome, reasonBytes);
  return { index, name, node: error?.node ?? null, reason };
}

/** The message of an inner fan-out has its causes below its first line. */
function causeOf({ name, message }: StepError): string {
  const [first, ...rest] = message.split('\n');
  return (name === 'BranchFailed' ? rest.join(' ') : first) || name;
}

export function describeFailures(failed: FailedBranch[], total: number): string {
  const lines = failed
    .slice(0, namedInMessage)
    .map(({ name, node, reason }) => `${name}${node ? `, at ${node}` : ''}: ${reason}`);
  const rest = failed.length > namedInMessage ? [`And ${failed.length - namedInMessage} more.`] : [];
  return [`${failed.length} of ${total} branches failed; the variable branches lists them.`, ...lines, ...rest].join(
    '\n',
  );
}
