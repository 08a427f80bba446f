import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import zlib from 'node:zlib';
import { limits } from '../../core/limits.ts';
import type { HttpClient } from '../../network/interceptor.ts';

export interface HttpRequest {
  client: HttpClient;
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface HttpReply {
  status: number;
  headers: Record<string, string | string[]>;
  body: Buffer;
}

/** Without `cut`, the reply is whole. With it, the site hung up or left the request open, after any part that it sent. */
export interface HttpAnswer {
  reply?: HttpReply | undefined;
  cut?: 'hang-up' | 'open' | undefined;
}

export function requestOf(origin: string, client: HttpClient, message: IncomingMessage, body: Buffer): HttpRequest {
  const { method = 'GET', url = '/', headers } = message;
  return { client, method, url: origin + url, headers, body };
}

const maxOutputLength = limits.savedTestBytes;
const { Z_SYNC_FLUSH, BROTLI_OPERATION_FLUSH } = zlib.constants;
// These read a body that was cut off as far as it goes.
const decoders: Partial<Record<string, (body: Buffer) => Buffer>> = {
  gzip: (body) => zlib.gunzipSync(body, { maxOutputLength, finishFlush: Z_SYNC_FLUSH }),
  deflate: (body) => zlib.inflateSync(body, { maxOutputLength, finishFlush: Z_SYNC_FLUSH }),
  br: (body) => zlib.brotliDecompressSync(body, { maxOutputLength, finishFlush: BROTLI_OPERATION_FLUSH }),
  zstd: (body) => zlib.zstdDecompressSync(body, { maxOutputLength }),
};

export function decompress({ headers, body }: Pick<HttpRequest, 'headers' | 'body'>): Buffer {
  const encodings = body.length > 0 ? (headers['content-encoding']?.toLowerCase().split(/\s*,\s*/) ?? []) : [];
  return encodings.reduceRight((bytes, encoding) => decoders[encoding]?.(bytes) ?? bytes, body);
}
