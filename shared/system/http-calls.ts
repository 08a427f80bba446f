// The host's side of `system/http`.
import pLimit from 'p-limit';
import { systemClock } from '../core/clock.ts';
import { formatDuration } from '../core/duration.ts';
import { asError, LimitError, StepwrightError, Stop } from '../core/errors.ts';
import { mapText } from '../core/json.ts';
import { formatBytes, formatCount, limits } from '../core/limits.ts';
import { escapeContextOfBody } from '../credentials/escapes.ts';
import type { Secrets } from '../credentials/secrets.ts';
import { decoderFor } from '../network/charset.ts';
import type { Egress } from '../network/dial.ts';
import { sendRequest, type Reply, type Request } from '../network/http.ts';
import { describeNoReply, type Submit } from '../network/submits.ts';
import type { HttpReply, HttpRequest, HttpResponse } from '../sandbox/system-messages.ts';

export interface HttpHost {
  egress(): Egress;
  secrets: Secrets;
  beforeOutwardCall(): Promise<void>;
}

/** Sends one script's HTTP requests, and aborts those that are pending when the script ends. */
export class HttpCalls implements Disposable {
  readonly #host: HttpHost;
  readonly #limit = pLimit(limits.httpAtOnce);
  readonly #ended = new AbortController();
  readonly #pending = { calls: 0, bytes: 0 };

  constructor(host: HttpHost) {
    this.#host = host;
  }

  /** Returns a failed request as a reply. It rejects only with an error that must end the script. */
  async answer(id: number, request: HttpRequest, size: number): Promise<HttpReply> {
    const { secrets } = this.#host;
    if (++this.#pending.calls > limits.pendingCalls || (this.#pending.bytes += size) > limits.backlogBytes) {
      const limit = `${formatCount(limits.pendingCalls)} requests or ${formatBytes(limits.backlogBytes)}`;
      throw new LimitError(`The script flooded the host: more than ${limit} were waiting to be sent. Await them.`);
    }
    try {
      const reply = await this.#limit(() => this.#send(request));
      const headers = mapText(reply.headers, (text) => secrets.maskForScript(text));
      const body = request.responseType === 'bytes' ? asBytes(reply, secrets) : asText(reply, secrets);
      return { id, response: { status: reply.status, headers, body } };
    } catch (error) {
      if (error instanceof Stop) throw error;
      const { name, message } = asError(error);
      return { id, thrown: { name, message: secrets.maskForScript(message) } };
    } finally {
      this.#pending.calls--;
      this.#pending.bytes -= size;
    }
  }

  [Symbol.dispose](): void {
    this.#limit.clearQueue();
    this.#ended.abort(new StepwrightError('HttpError', 'The script has ended.'));
  }

  async #send({ timeoutMs = limits.httpTimeoutMs, ...unfilled }: HttpRequest): Promise<Reply> {
    const { secrets } = this.#host;
    const { request, keysIn } = await secrets.withUnusedCodes(() => fillRequest(unfilled, secrets));
    using limit = systemClock.deadline(timeoutMs, () => {
      const message = `${URL.parse(request.url)?.origin} returned no whole response within ${formatDuration(timeoutMs)}. Raise the timeout option.`;
      return new StepwrightError('TimeoutError', message);
    });
    const signal = AbortSignal.any([this.#ended.signal, limit.signal]);
    const beforeSending = async (hop: Request): Promise<void> => {
      secrets.checkDestination(keysIn(hop), hop.url);
      signal.throwIfAborted();
      await this.#host.beforeOutwardCall();
    };
    const egress = this.#host.egress();
    let unanswered: Submit | undefined;
    const onNoReply = (submit: Submit): void => {
      unanswered = submit;
      egress.onNoReply?.(submit);
    };
    return await sendRequest(request, { ...egress, signal, beforeSending, onNoReply }).catch((error: unknown) => {
      if (!unanswered) throw error;
      const { name, message } = asError(error);
      throw new StepwrightError(name, `${message}\n${describeNoReply(unanswered)}`);
    });
  }
}

function asText({ status, headers, body }: Reply, secrets: Secrets): HttpResponse['body'] {
  const decoder = decoderFor(headers['content-type']);
  const answered = `The request was answered (status ${status}), but the response is not ${decoder.encoding} text.`;
  let text: string;
  try {
    text = decoder.decode(body);
  } catch {
    return { refusal: `${answered} Read it with Http.getBytes, or pass responseType: 'bytes' to Http.send.` };
  }
  // If the site sends UTF-8 and names another charset, a credential is garbled into a form that masking does not know.
  if (decoder.encoding !== 'utf-8' && !secrets.keysIn(body.toString()).isSubsetOf(secrets.keysIn(text)))
    return { refusal: `${answered} It holds a credential in UTF-8. Download it in a page script.` };
  return { text: secrets.maskForScript(text) };
}

/** Masking would change the bytes, so a response that holds a credential is refused. */
function asBytes({ status, headers, body }: Reply, secrets: Secrets): HttpResponse['body'] {
  const encodings = secrets.hasSecrets ? ['utf-8', 'latin1', decoderFor(headers['content-type']).encoding] : [];
  for (const encoding of new Set(encodings)) {
    const text = new TextDecoder(encoding).decode(body);
    if (secrets.maskForScript(text) !== text) {
      return {
        refusal: `The request was answered (status ${status}), but the response holds a credential, which a script may not read. Read it as text, which is masked, or download it in a page script.`,
      };
    }
  }
  return { base64: body.toString('base64') };
}

/** Returns the request with its credentials filled in, and a function that lists the credentials that a hop carries. */
function fillRequest(
  unfilled: HttpRequest,
  secrets: Secrets,
): { request: Request; keysIn: (hop: Request) => string[] } {
  const [inUrl, inHeaders, inBody] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const type = unfilled.headers.find(([name]) => name.toLowerCase() === 'content-type')?.[1];
  const body = unfilled.body && 'text' in unfilled.body ? unfilled.body.text : '';
  for (const text of [unfilled.url, ...unfilled.headers.flat(), body]) secrets.checkTokensAreWhole(text);
  const request: Request = {
    method: unfilled.method,
    url: secrets.fill(unfilled.url, 'url', inUrl),
    headers: unfilled.headers.map(([name, value]) => [name, secrets.fill(value, 'text', inHeaders)]),
    body:
      unfilled.body &&
      ('text' in unfilled.body
        ? secrets.fill(unfilled.body.text, escapeContextOfBody(type, unfilled.body.text), inBody)
        : secrets.tokens.deactivateBytes(Buffer.from(unfilled.body.base64, 'base64'))),
  };
  const keysIn = (hop: Request): string[] => [
    ...(hop === request ? [...inUrl, ...inHeaders] : secrets.keysIn([hop.url, ...hop.headers.flat()].join('\n'))),
    ...(hop.body === undefined ? [] : inBody),
  ];
  return { request, keysIn };
}
