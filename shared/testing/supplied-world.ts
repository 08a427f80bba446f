// The site, the model and the person that a test supplies in code.
import { ModelError, type Prompt } from '../agent/model.ts';
import { InputError } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import type { Credentials } from '../credentials/credential.ts';
import type { Wording } from '../storage/questions.ts';
import { notFound } from './http/fake-site.ts';
import { describeRequest } from './http/fields.ts';
import type { HttpAnswer, HttpReply, HttpRequest } from './http/messages.ts';
import type { Asker, FakeModelReply, World } from './simulate.ts';
import type { Route, RouteReply, SentRequest, TestOptions } from './types.ts';

export class SuppliedWorld implements World {
  readonly requests: SentRequest[] = [];
  /** What the test's own functions have thrown, such as a failed assertion. */
  readonly thrown: unknown[] = [];
  readonly startsAt: number | undefined;
  readonly timezone = undefined;
  readonly credentials: Credentials;
  readonly profiles: World['profiles'];
  readonly uploads: World['uploads'];
  readonly model: string | undefined;
  readonly unreachable = {};
  readonly #options: TestOptions;
  readonly #routes: { method: string | undefined; pattern: URLPattern; route: Route }[];
  readonly #turns = { model: 0, answers: 0 };

  constructor(options: TestOptions) {
    const { date, credentials = {}, profiles = {}, uploads = {}, routes = {}, model } = options;
    this.#options = options;
    this.startsAt = date === undefined ? undefined : new Date(date).getTime();
    if (Number.isNaN(this.startsAt))
      throw new InputError(`"${String(date)}" is not a date. Write it as 2026-01-31T09:00Z.`);
    this.credentials = credentialsOf(credentials);
    this.profiles = Object.fromEntries(Object.entries(profiles).map(([name, each]) => [name, credentialsOf(each)]));
    this.uploads = new Map(Object.entries(uploads));
    this.model = model && 'openai-compatible:supplied';
    this.#routes = Object.entries(routes).map(([key, route]) => {
      const [, method, address] = /^(?:([A-Z]+) +)?((?:\/|https?:\/\/).*)$/.exec(key) ?? [];
      if (!address)
        throw new InputError(`"${key}" is not a route. Write it as "POST /claims" or "https://portal.example/*".`);
      return { method, route, pattern: new URLPattern(address.startsWith('/') ? `*://*:*${address}` : address) };
    });
  }

  async site(sent: HttpRequest, { node }: Asker): Promise<HttpAnswer> {
    const { method, url, headers, body } = sent;
    const found = this.#routes.find((each) => (each.method ?? method) === method && each.pattern.test(url));
    this.requests.push({ node, ...(await describeRequest(sent)), isRouted: found !== undefined });
    if (!found) return notFound('The test has no route for this request.');
    const { route, pattern } = found;
    if (typeof route !== 'function') return { reply: await replyOf(route) };
    const init = {
      method,
      headers: headers as Record<string, string>,
      body: body.length > 0 ? new Uint8Array(body) : null,
    };
    const params = pattern.exec(url)?.pathname.groups ?? {};
    const reply = await this.#guarded(async () => replyOf(await route(new Request(url, init), params)));
    return { reply: reply ?? { status: 500, headers: {}, body: Buffer.from("The test's route has thrown.") } };
  }

  async callModel({ system, messages }: Prompt, { node }: Asker): Promise<FakeModelReply> {
    const { model = [] } = this.#options;
    const prompt = { node, system, text: messages.flatMap(textsOf).join('\n\n') };
    const turn = Array.isArray(model) ? model[this.#turns.model++] : await this.#guarded(() => model(prompt));
    if (turn === undefined)
      throw new ModelError(`The test's model has no reply for the node "${node}". Add one to model.`);
    if (typeof turn === 'string') return { text: turn, calls: [], end: 'whole' };
    return { text: '', calls: [{ name: turn.tool, input: turn.input ?? {} }], end: 'whole' };
  }

  async answer({ text }: Wording, { node }: Asker): Promise<Json | undefined> {
    const { answers = [] } = this.#options;
    return Array.isArray(answers) ? answers[this.#turns.answers++] : this.#guarded(() => answers({ node, text }));
  }

  async #guarded<T>(work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      this.thrown.push(error);
      return undefined;
    }
  }
}

function credentialsOf(values: Record<string, string>): Credentials {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key.toUpperCase(), { value }]));
}

function textsOf({ content }: Prompt['messages'][number]): string[] {
  if (typeof content === 'string') return [content];
  return content.flatMap((part) => {
    if (part.type === 'text') return [part.text];
    return part.type === 'tool-result' && part.output.type === 'text' ? [part.output.value] : [];
  });
}

async function replyOf(given: RouteReply): Promise<HttpReply> {
  const html = { headers: { 'content-type': 'text/html; charset=utf-8' } };
  const response =
    given instanceof Response
      ? given.clone()
      : typeof given === 'string'
        ? new Response(given, html)
        : Response.json(given);
  const headers = { ...Object.fromEntries(response.headers), 'set-cookie': response.headers.getSetCookie() };
  return { status: response.status, headers, body: Buffer.from(await response.arrayBuffer()) };
}
