import { buffer } from 'node:stream/consumers';
import { asError } from '../core/errors.ts';
import { isDeeperThan } from '../core/json.ts';
import { formatBytes, limits } from '../core/limits.ts';
import { decodeText } from '../core/text.ts';
import { keepLongNumbersAsText } from '../workflow/schemas/coerce.ts';
import { HttpError } from './problems.ts';

/** Parses the body as JSON whatever its Content-Type, because `curl -d` labels JSON as a form. */
export async function jsonOf(request: Request): Promise<unknown> {
  const text = decodeText(await buffer(limitedChunks(request)), 'The body');
  try {
    const value: unknown = text.trim() === '' ? {} : JSON.parse(text, keepLongNumbersAsText);
    if (!isDeeperThan(limits.valueDepth, value)) return value;
  } catch (error) {
    // Deeply nested JSON overflows the stack when it is parsed with a reviver.
    if (!(error instanceof RangeError))
      throw new HttpError(400, `The body is not valid JSON: ${withoutQuote(asError(error).message)}.`);
  }
  throw new HttpError(400, `The body is nested deeper than the limit of ${limits.valueDepth} levels. Flatten it.`);
}

/** One of V8's messages quotes the text around the mistake, which may be a secret answer or a cookie. */
function withoutQuote(message: string): string {
  return message.endsWith('is not valid JSON') ? 'it has an unexpected character. Put text in double quotes' : message;
}

async function* limitedChunks({ body }: Request): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const chunk of body ?? []) {
    if ((bytes += chunk.length) <= limits.requestBytes) yield chunk;
    // A client that is disconnected while sending never sees the error, so a slightly oversized body is drained.
    else if (bytes > 10 * limits.requestBytes) break;
  }
  if (bytes > limits.requestBytes)
    throw new HttpError(
      413,
      `The body is over the limit of ${formatBytes(limits.requestBytes)}. Send large data as an upload.`,
    );
}
