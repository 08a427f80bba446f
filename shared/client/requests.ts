// What the client's methods share: the key, the pages of a list, and the links in a run's record.
import type { Run } from './api-types.ts';
import { send } from './http.ts';
import type { ClientOptions } from './types.ts';

type Query = Record<string, string | number | boolean | undefined>;

export async function json<T>(response: Promise<Response>): Promise<T> {
  return (await (await response).json()) as T;
}

export class Requests {
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    this.#options = options;
  }

  async *list<T>(path: string, query: Query): AsyncGenerator<T> {
    let cursor: string | undefined;
    do {
      const page: { items: T[]; next: string | null } = await json(
        this.call('GET', path, { query: { ...query, cursor } }),
      );
      yield* page.items;
      cursor = page.next ?? undefined;
    } while (cursor);
  }

  /** Reads a run's record, and fetches the fields that were too large for the response. */
  async record(response: Response): Promise<Run> {
    const { linked, ...run } = (await response.json()) as Run & { linked: (keyof Run)[] };
    for (const name of linked) {
      const { $url } = run[name] as { $url: string };
      Object.assign(run, { [name]: await json(this.follow($url)) });
    }
    return run;
  }

  /** Requests a short-lived URL, which gets no API key. */
  follow(url: string, init: RequestInit = {}): Promise<Response> {
    return send(url, init, true, this.#options);
  }

  call(
    method: string,
    path: string,
    request: { query?: Query; body?: object; headers?: object; canRepeat?: boolean } = {},
  ): Promise<Response> {
    const { query = {}, body, canRepeat = method === 'GET' } = request;
    const url = new URL(`${this.#options.url.replace(/\/+$/, '')}/v1${path}`);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, String(value));
    const headers = {
      authorization: `Bearer ${this.#options.key}`,
      ...(body && { 'content-type': 'application/json' }),
      ...request.headers,
    };
    return send(url.href, { method, headers, body: JSON.stringify(body) }, canRepeat, this.#options);
  }
}
