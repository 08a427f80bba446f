// There is no fetch, but `new Response(stream)` is the usual way to collect a stream. The polyfills on npm take none.
import { Headers } from 'headers-polyfill';

export { Headers };

interface Options {
  status?: number;
  statusText?: string;
  headers?: Record<string, string>;
}

export class Response {
  readonly body: ReadableStream<Uint8Array> | null;
  readonly headers: Headers;
  readonly ok: boolean;
  readonly status: number;
  readonly statusText: string;
  bodyUsed = false;

  constructor(body: unknown = null, { status = 200, statusText = '', headers }: Options = {}) {
    if (body instanceof FormData) throw new TypeError('A Response cannot hold a FormData in the sandbox.');
    this.body = body === null || body instanceof ReadableStream ? body : new Blob([body as string]).stream();
    this.headers = new Headers(headers);
    this.ok = status >= 200 && status < 300;
    this.status = status;
    this.statusText = statusText;
  }

  async blob(): Promise<Blob> {
    if (this.bodyUsed) throw new TypeError('The body has already been read.');
    this.bodyUsed = true;
    const chunks = (await Array.fromAsync(this.body ?? [])) as Uint8Array<ArrayBuffer>[];
    return new Blob(chunks, { type: this.headers.get('content-type') ?? '' });
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await this.blob()).arrayBuffer();
  }

  async bytes(): Promise<Uint8Array> {
    return (await this.blob()).bytes();
  }

  async text(): Promise<string> {
    return (await this.blob()).text();
  }

  async json(): Promise<unknown> {
    return JSON.parse(await this.text());
  }
}
