import { buffer } from 'node:stream/consumers';
import { asError } from '../core/errors.ts';
import { formatBytes, limits } from '../core/limits.ts';
import { decodeText } from '../core/text.ts';
import { keepingLongIds } from '../workflow/coerce.ts';
import { Refusal } from './problems.ts';

/** Whatever the Content-Type says, since `curl -d` calls JSON a form. */
export async function jsonOf(request: Request): Promise<unknown> {
  const text = decodeText(await buffer(capped(request)), 'The body');
  try {
    const value: unknown = text.trim() === '' ? {} : JSON.parse(text, keepingLongIds);
    checkNesting(value, limits.valueDepth);
    return value;
  } catch (error) {
    throw new Refusal(400, `The body is not JSON that can be used: ${asError(error).message}.`);
  }
}

function checkNesting(value: unknown, levelsLeft: number): void {
  if (typeof value !== 'object' || value === null) return;
  if (levelsLeft === 0) throw new Error(`it is nested deeper than ${limits.valueDepth} levels`);
  for (const item of Object.values(value)) checkNesting(item, levelsLeft - 1);
}

async function* capped({ body }: Request): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const chunk of body ?? []) {
    if ((bytes += chunk.length) <= limits.requestBytes) yield chunk;
    // A caller that is cut off in mid-request never reads why, so a body somewhat too large is heard out.
    else if (bytes > 10 * limits.requestBytes) break;
  }
  if (bytes > limits.requestBytes)
    throw new Refusal(
      413,
      `The body is over the limit of ${formatBytes(limits.requestBytes)}. Send large data as an upload.`,
    );
}
