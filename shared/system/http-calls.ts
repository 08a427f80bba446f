// The host's side of `system/http`.
import pLimit from 'p-limit';
import { systemClock } from '../core/clock.ts';
import { asError, LimitError, StepwrightError, Stop } from '../core/errors.ts';
import { mapText } from '../core/json.ts';
import { formatBytes, formatCount, limits } from '../core/limits.ts';
import { surroundingsOfBody } from '../credentials/escapes.ts';
import type { Secrets } from '../credentials/secrets.ts';
import type { Egress } from '../network/dial.ts';
import { sendRequest, type Request } from '../network/http.ts';
import type { HttpReply, HttpRequest, HttpResponse } from '../sandbox/system-messages.ts';
import { formatDuration } from '../workflow/model/duration.ts';

export interface HttpHost {
  egress(): Egress;
  secrets: Secrets;
  beforeOutwardCall(): Promise<void>;
}

/** One script's requests. None outlives it. */
export class HttpCalls implements Disposable {
  readonly #host: HttpHost;
  readonly #limit = pLimit(limits.httpAtOnce);
  readonly #ended = new AbortController();
  readonly #pending = { calls: 0, bytes: 0 };

  constructor(host: HttpHost) {
    this.#host = host;
  }

  /** Rejects only for what must end the script. */
  async answer(id: number, request: HttpRequest, size: number): Promise<HttpReply> {
    const { secrets } = this.#host;
    if (++this.#pending.calls > limits.pendingCalls || (this.#pending.bytes += size) > limits.backlogBytes) {
      const limit = `${formatCount(limits.pendingCalls)} requests or ${formatBytes(limits.backlogBytes)}`;
      throw new LimitError(`The script flooded the host: more than ${limit} were waiting to be sent. Await them.`);
    }
    try {
      const response = await this.#limit(() => this.#send(request));
      return { id, response: mapText(response, (text) => secrets.maskForScript(text)) };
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

  async #send({ timeoutMs = limits.httpTimeoutMs, ...written }: HttpRequest): Promise<HttpResponse> {
    const { secrets } = this.#host;
    const { request, keysIn } = filled(written, secrets);
    using limit = systemClock.deadline(timeoutMs, () => {
      const message = `${URL.parse(request.url)?.origin} gave no whole response within ${formatDuration(timeoutMs)}. Raise the option timeout.`;
      return new StepwrightError('TimeoutError', message);
    });
    const signal = AbortSignal.any([this.#ended.signal, limit.signal]);
    const beforeSending = async (hop: Request): Promise<void> => {
      secrets.checkDestination(keysIn(hop), hop.url);
      signal.throwIfAborted();
      await this.#host.beforeOutwardCall();
    };
    return await sendRequest(request, { ...this.#host.egress(), signal, beforeSending });
  }
}

/** The request with its credentials in, and which of them a redirect of it still carries. */
function filled(written: HttpRequest, secrets: Secrets): { request: Request; keysIn: (hop: Request) => string[] } {
  const [inUrl, inHeaders, inBody] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const type = written.headers.find(([name]) => name.toLowerCase() === 'content-type')?.[1];
  const request: Request = {
    method: written.method,
    url: secrets.fill(written.url, 'url', inUrl),
    headers: written.headers.map(([name, value]) => [name, secrets.fill(value, 'text', inHeaders)]),
    body:
      written.body &&
      ('text' in written.body
        ? secrets.fill(written.body.text, surroundingsOfBody(type, written.body.text), inBody)
        : secrets.tokens.deactivateBytes(Buffer.from(written.body.base64, 'base64'))),
  };
  const keysIn = (hop: Request): string[] => [
    ...(hop === request ? [...inUrl, ...inHeaders] : secrets.keysIn([hop.url, ...hop.headers.flat()].join('\n'))),
    ...(hop.body === undefined ? [] : inBody),
  ];
  return { request, keysIn };
}
