// A remote browser shares no disk with us. So a download is read over the protocol, and put where Playwright expects it.
import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { BrowserContext } from 'playwright-core';
import { abortable } from '../../../core/async.ts';
import { systemClock } from '../../../core/clock.ts';
import { ignore } from '../../../core/errors.ts';
import { limits, MB } from '../../../core/limits.ts';
import { hasFrame } from '../../../playwright/host/remote.ts';
import { asAttachment, valueOf } from '../headers.ts';
import type { Transfers } from '../provider.ts';
import { findBlob } from './blobs.ts';
import type { CdpConnection, CdpMessage } from './connection.ts';

export interface PausedResponse {
  requestId: string;
  request: { url: string };
  frameId: string;
  /** Absent for a link with the attribute `download`, whose reply is saved whatever its type. */
  networkId?: string;
  responseStatusCode?: number;
  responseHeaders?: { name: string; value: string }[];
}

/** `unsized` may be whole or cut short: the protocol ends a body in the same way in both cases. */
type Outcome = 'whole' | 'unsized' | 'broken' | 'too large';

interface Received {
  file: string;
  outcome: Outcome;
}

/** The types that Chromium shows. It downloads every other. */
const shownTypes =
  /^(text\/(?!(x-)?(csv|vcard|vcalendar|calendar|vcf|qif|rtf|tsv|ofx|ldif|directory|comma-sep|tab-sep|vnd\.sun))|image\/(png|apng|p?jpe?g|gif|webp|avif|bmp|svg|x-icon|vnd\.microsoft)|(audio|video)\/(mp4|mpeg|mp3|ogg|webm|wav|flac|aac)|multipart\/(x-mixed|related)|application\/((.+\+)?json|(xhtml\+|atom\+|rss\+)?xml|(x-)?javascript)$)/;
/** Chromium looks this far into a body to name its type. */
const sniffedBytes = 1024;
const announceMs = 2000;

export class RemoteDownloads implements Transfers {
  context: BrowserContext | undefined;
  readonly #connection: CdpConnection;
  readonly #folder: string;
  readonly #warn: (text: string) => void;
  readonly #tellPlaywright: (event: CdpMessage) => void;
  /** Bodies that have been read, and that the browser is about to announce as downloads. */
  readonly #unannounced = new Set<Received & { url: string; onAnnounced: () => void }>();
  readonly #arriving = new Map<Promise<unknown>, AbortController>();
  readonly #begun = new Map<string, AbortController>();

  constructor(
    connection: CdpConnection,
    folder: string,
    warn: (text: string) => void,
    tellPlaywright: (event: CdpMessage) => void,
  ) {
    this.#connection = connection;
    this.#folder = folder;
    this.#warn = warn;
    this.#tellPlaywright = tellPlaywright;
  }

  /** Returns false for a response that the browser will show, or that is not for the flow's own tabs. */
  async take(paused: PausedResponse): Promise<boolean> {
    const { frameId, networkId, responseStatusCode: status = 0 } = paused;
    if (status < 200 || status >= 300 || status === 204 || status === 205) return false;
    const disposition = headerOf(paused, 'content-disposition');
    const type = headerOf(paused, 'content-type').replace(/\s*;.*/, '');
    const isAttachment = !networkId || !/^(inline|$|[^;]*=)/.test(disposition);
    if (!isAttachment && shownTypes.test(type)) return false;
    if (!this.context || !hasFrame(this.context, frameId)) return false;
    const stop = new AbortController();
    const work = this.#receive(paused, isAttachment || type !== '', stop.signal);
    this.#arriving.set(work, stop);
    await work.finally(() => this.#arriving.delete(work));
    return true;
  }

  /** The browser has announced a download, and is about to drop it. */
  begin({ guid, url, suggestedFilename }: Record<'guid' | 'url' | 'suggestedFilename', string>): void {
    const stop = new AbortController();
    this.#begun.set(guid, stop);
    const finish = async (): Promise<boolean> => {
      const { file, outcome } = await this.#contentOf(url.replace(/#.*/s, ''), stop.signal);
      if (outcome === 'broken') return fs.rm(file).then(() => false);
      if (outcome === 'too large') return this.#refuse(file, guid, stop.signal).then(() => false);
      if (outcome === 'unsized')
        this.#warn(
          `The site gave no size for "${suggestedFilename}", so a remote browser cannot tell whether all of it came. Check its content if that matters.`,
        );
      return fs.rename(file, path.join(this.#folder, path.basename(guid))).then(() => true);
    };
    void finish()
      .catch(() => false)
      .then((isStored) => {
        this.#begun.delete(guid);
        const params = { guid, state: isStored ? 'completed' : 'canceled' };
        this.#tellPlaywright({ method: 'Browser.downloadProgress', params });
      });
  }

  async settled(): Promise<void> {
    while (this.#arriving.size > 0) await Promise.allSettled(this.#arriving.keys());
  }

  cancelOne(guid: string): void {
    this.#begun.get(guid)?.abort();
  }

  cancel(): void {
    for (const stop of [...this.#arriving.values(), ...this.#begun.values()]) stop.abort();
  }

  /** Answering the browser ends the body, so all of it is read first. The browser then names the file as it would have. */
  async #receive(paused: PausedResponse, isSure: boolean, signal: AbortSignal): Promise<void> {
    const { requestId, request, responseStatusCode: responseCode, responseHeaders = [] } = paused;
    const { stream } = await this.#connection.call<{ stream: string }>('Fetch.takeResponseBodyAsStream', { requestId });
    const stated = headerOf(paused, 'content-encoding') ? '' : headerOf(paused, 'content-length');
    const received = await this.#write(this.#chunksOf(stream), stated ? Number(stated) : undefined, signal);
    const announced = Promise.withResolvers<undefined>();
    const entry = { ...received, url: request.url, onAnnounced: () => announced.resolve(undefined) };
    this.#unannounced.add(entry);
    using _timer = setTimeout(entry.onAnnounced, announceMs);

    // A body of no type may turn out to be a page.
    const body = await firstBytes(received.file, isSure ? sniffedBytes : 50 * MB);
    const kept = responseHeaders.filter(({ name }) => !/^(content-(length|encoding)|transfer-encoding)$/i.test(name));
    const headers = isSure ? asAttachment(kept) : kept;
    const reply = { requestId, responseCode, responseHeaders: headers, body: body.toString('base64') };
    await this.#connection.call('Fetch.fulfillRequest', reply);
    await announced.promise;
  }

  async *#chunksOf(handle: string): AsyncGenerator<Buffer> {
    try {
      for (let isOver = false; !isOver;) {
        const { data, base64Encoded, eof } = await this.#connection.call<{
          data: string;
          base64Encoded?: boolean;
          eof: boolean;
        }>('IO.read', { handle, size: MB });
        isOver = eof;
        yield Buffer.from(data, base64Encoded ? 'base64' : 'utf8');
      }
    } finally {
      this.#connection.call('IO.close', { handle }).catch(ignore);
    }
  }

  async #contentOf(url: string, signal: AbortSignal): Promise<Received> {
    const entry = this.#unannounced.values().find((each) => each.url === url);
    if (entry) {
      this.#unannounced.delete(entry);
      entry.onAnnounced();
      return entry;
    }
    if (url.startsWith('data:')) {
      const bytes = Buffer.from(await (await fetch(url)).arrayBuffer());
      return this.#write([bytes], bytes.length, signal);
    }
    const blob = this.context && url.startsWith('blob:') && (await findBlob(this.context, url));
    if (blob) return this.#write(blob.chunks, blob.size, signal);
    this.#warn('The remote browser has made a download that cannot be read over the protocol.');
    throw new Error('The download has no content.');
  }

  async #write(
    chunks: AsyncIterable<Buffer> | Buffer[],
    size: number | undefined,
    signal: AbortSignal,
  ): Promise<Received> {
    await fs.mkdir(this.#folder, { recursive: true });
    const file = path.join(this.#folder, randomUUID());
    await using handle = await fs.open(file, 'w');
    let written = 0;
    const copy = async (): Promise<Outcome> => {
      for await (const chunk of chunks) {
        signal.throwIfAborted();
        await handle.appendFile(chunk);
        if ((written += chunk.length) > limits.folderBytes.downloads + MB) return 'too large';
      }
      return size === undefined ? 'unsized' : written === size ? 'whole' : 'broken';
    };
    return { file, outcome: await abortable(copy(), signal).catch(() => 'broken' as const) };
  }

  /** Under the name of an unfinished download, it is found to be too large and is cancelled, as a local one is. */
  async #refuse(file: string, guid: string, cancelled: AbortSignal): Promise<void> {
    const unfinished = path.join(this.#folder, `${path.basename(guid)}.crdownload`);
    await fs.rename(file, unfinished);
    await systemClock.sleep(announceMs, cancelled);
    await fs.rm(unfinished);
  }
}

async function firstBytes(file: string, count: number): Promise<Buffer> {
  return buffer(createReadStream(file, { end: count - 1 }));
}

function headerOf({ responseHeaders = [] }: PausedResponse, wanted: string): string {
  return valueOf(responseHeaders, wanted).trim().toLowerCase();
}
