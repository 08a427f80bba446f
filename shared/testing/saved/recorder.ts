// Watches a real run, and holds in memory what a test of it needs. Nothing here is redacted yet.
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import type { CallModel } from '../../agent/model.ts';
import { asError, errorCode } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import type { Credentials } from '../../credentials/credential.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import type { FlowHarness, HarnessedFlow } from '../../engine/state/harness.ts';
import type { Services } from '../../engine/state/services.ts';
import { requestOf, type HttpAnswer, type HttpReply, type HttpRequest } from '../http/messages.ts';
import { tap, type ExchangeListener } from '../http/tap.ts';
import { Places } from '../places.ts';
import type { Setup } from './format.ts';

export interface RecordedExchange {
  place: string;
  request: HttpRequest;
  requestBody: Buffer[];
  reply?: Omit<HttpReply, 'body'>;
  replyBody: Buffer[];
  cut: HttpAnswer['cut'];
}

export class Recorder {
  readonly places = new Places();
  readonly exchanges: RecordedExchange[] = [];
  readonly answers: Setup['answers'] = [];
  readonly modelReplies: Setup['modelReplies'] = [];
  readonly profiles = new Map<string, Credentials>();
  readonly webSockets = new Set<string>();
  credentials: Credentials = {};
  readonly #secrets = new Set<Secrets>();
  readonly #keyedValues = new Map<string, string>();
  /** Undefined for a HOST:PORT that has been reached. */
  readonly #failures = new Map<string, string | undefined>();
  #bytes = 0;

  /** Returns the services for the run that is to be recorded. */
  watch(services: Services): Services {
    return {
      ...services,
      harness: { attach: (flow) => this.#attach(flow) },
      credentialsOf: async (profile, which) => {
        const credentials = await services.credentialsOf(profile, which);
        if (which) this.profiles.set(profile ?? '', credentials);
        else this.credentials = credentials;
        return credentials;
      },
    };
  }

  get isTooLarge(): boolean {
    return this.#bytes > limits.savedTestBytes;
  }

  get unreachable(): [target: string, code: string][] {
    return [...this.#failures].flatMap(([target, code]) => (code ? [[target, code]] : []));
  }

  /** Every value that the run has known by a key. */
  get keyedValues(): Map<string, string> {
    for (const secrets of this.#secrets) this.#noteValues(secrets);
    return this.#keyedValues;
  }

  #attach(flow: HarnessedFlow): FlowHarness {
    const place = this.places.add(flow);
    const here = (): { place: string; node: string } => ({ place: place(), node: flow.state.node });
    this.#secrets.add(flow.secrets);
    return {
      interceptor: {
        dial: (target, dial) => this.#dial(target, dial),
        carry: (origin, client, site) => {
          if (!site) throw new Error('A recording needs the real site.');
          return tap(site, (message) => {
            // A run forgets its oldest computed values.
            this.#noteValues(flow.secrets);
            if (!message.headers.upgrade)
              return this.#begin(place(), requestOf(origin, client, message, Buffer.alloc(0)));
            this.webSockets.add(origin);
            return undefined;
          });
        },
      },
      connectToModel: async (connect) => this.#recordReplies(await connect(), here),
      onAnswer: (answer) => void this.answers.push({ ...here(), answer }),
    };
  }

  #noteValues(secrets: Secrets): void {
    for (const [value, key] of secrets.entries()) if (!this.#keyedValues.has(value)) this.#keyedValues.set(value, key);
  }

  async #dial(target: string, dial: () => Promise<Socket>): Promise<Socket> {
    try {
      const socket = await dial();
      this.#failures.set(target, undefined);
      return socket;
    } catch (error) {
      if (!this.#failures.has(target) && asError(error).name !== 'AbortError')
        this.#failures.set(target, errorCode(error) ?? 'ECONNREFUSED');
      throw error;
    }
  }

  #begin(place: string, request: HttpRequest): ExchangeListener {
    const exchange: RecordedExchange = { place, request, requestBody: [], replyBody: [], cut: 'open' };
    if (!this.isTooLarge) this.exchanges.push(exchange);
    const keepIn = (chunks: Buffer[]) => (chunk: Buffer) => {
      this.#bytes += chunk.length;
      if (!this.isTooLarge) chunks.push(chunk);
    };
    return {
      onRequestData: keepIn(exchange.requestBody),
      onReply: ({ statusCode: status = 200, headers }: IncomingMessage) => {
        exchange.reply = { status, headers: headers as HttpReply['headers'] };
      },
      onReplyData: keepIn(exchange.replyBody),
      onReplyEnd: () => void (exchange.cut = undefined),
      onHangUp: () => void (exchange.cut = 'hang-up'),
    };
  }

  #recordReplies(callModel: CallModel, here: () => { place: string; node: string }): CallModel {
    return async (prompt, signal) => {
      try {
        const reply = await callModel(prompt, signal);
        const calls = reply.calls.map(({ name, input }) => ({ name, input: (input ?? null) as Json }));
        const end = reply.end === 'whole' ? undefined : reply.end;
        this.modelReplies.push({ ...here(), text: reply.text, ...(calls.length > 0 && { calls }), end });
        return reply;
      } catch (error) {
        this.modelReplies.push({ ...here(), text: asError(error).message, end: 'error' });
        throw error;
      }
    };
  }
}
