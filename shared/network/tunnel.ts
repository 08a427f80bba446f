// When a connection that it has used before closes with no reply, Chromium sends the request again, even a POST.
// It does not do so after a broken reply. So a tunnel gives it one, in place of a hang-up that may have cut off a submit.
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Clock } from '../core/clock.ts';
import { isEmptyHttp2Frame, mayBeAlert, mayBeRequest, offersHttp2, startsTls, TlsRecords } from './tls-records.ts';

/** What the browser reports of its submits, which are the requests that can change something. */
export interface SubmitReports {
  readonly clock: Clock;
  /** False while a submit may be sent twice. */
  readonly isGuarding: boolean;
  /** Says whether a submit to this HOST:PORT is waiting for its reply. */
  isWaitingAt(target: string): boolean;
}

/** This is not valid as TLS, nor as HTTP. Mere nonsense would pass for HTTP/0.9 on port 80. */
const brokenReply = 'HTTP/1.1 502 No reply\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n';
/** Sites close idle connections after a second or more. */
const staleAfterMs = 500;
/** How long the browser's report of a request may lag behind the request, or a hang-up behind its TLS alert. */
const lagMs = 1000;
const pollMs = 10;

function isForRequests(firstChunk: Buffer): boolean {
  if (startsTls(firstChunk)) return offersHttp2(firstChunk);
  return /^[A-Z]+ \//.test(firstChunk.toString('latin1', 0, 20)) && !firstChunk.includes('Upgrade: websocket');
}

/** Carries one connection between the browser and a site. It decrypts nothing. */
export class Tunnel {
  readonly #browser: Socket;
  readonly #site: Duplex;
  readonly #target: string;
  readonly #submits: SubmitReports;
  #records: { sent: TlsRecords; received: TlsRecords } | undefined;
  /** `other` is a WebSocket. */
  #protocol: 'http/1' | 'http/2' | 'other' | undefined;
  #hasSentRequest = false;
  #hasSiteSpokenLast = false;
  #sentAt = 0;
  #activeAt = 0;
  #heldAlert: { bytes: Buffer; timer: Disposable } | undefined;
  #hasEnded = false;

  constructor(browser: Socket, site: Duplex, target: string, submits: SubmitReports) {
    this.#browser = browser;
    this.#site = site;
    this.#target = target;
    this.#submits = submits;
  }

  start(): void {
    const [browser, site] = [this.#browser, this.#site];
    browser
      .on('close', () => site.destroy())
      .on('data', (chunk: Buffer) => this.#send(chunk))
      .on('drain', () => site.resume())
      .on('end', () => site.end())
      .resume();
    site
      .on('data', (chunk: Buffer) => this.#receive(chunk))
      .on('drain', () => {
        this.#activeAt = this.#now();
        browser.resume();
      })
      .on('end', () => void this.#end(() => browser.end()))
      // A reset is forwarded as a reset, because a clean close would make a truncated response look complete.
      .on('error', () => void this.#end(() => browser.resetAndDestroy()))
      .resume();
  }

  #send(chunk: Buffer): void {
    if (this.#hasEnded) return;
    if (this.#isStale()) {
      // Nothing of this request has left, so Chromium can safely send it on a new connection.
      this.#hasEnded = true;
      this.#browser.destroy();
      return;
    }
    if (!this.#protocol) {
      if (startsTls(chunk)) this.#records = { sent: new TlsRecords(), received: new TlsRecords() };
      this.#protocol = isForRequests(chunk) ? 'http/1' : 'other';
    }
    const records = this.#records?.sent.read(chunk);
    if (this.#protocol === 'http/1' && records?.some(isEmptyHttp2Frame)) this.#protocol = 'http/2';
    this.#hasSentRequest ||= records?.some(mayBeRequest) ?? true;
    this.#hasSiteSpokenLast = false;
    this.#sentAt = this.#activeAt = this.#now();
    if (!this.#site.write(chunk)) this.#browser.pause();
  }

  #receive(chunk: Buffer): void {
    this.#releaseAlert();
    const last = this.#records?.received.read(chunk).at(-1);
    const alertAt = last && mayBeAlert(last) ? Math.max(last.offset, 0) : chunk.length;
    if (alertAt > 0) this.#forward(chunk.subarray(0, alertAt));
    if (alertAt === chunk.length) return;
    // Chromium takes the alert that closes TLS for the hang-up itself.
    const timer = this.#submits.clock.after(lagMs, () => this.#hasEnded || this.#releaseAlert());
    this.#heldAlert = { bytes: chunk.subarray(alertAt), timer };
    if (!this.#mayOweReply()) this.#releaseAlert();
  }

  #releaseAlert(): void {
    if (!this.#heldAlert) return;
    const { bytes, timer } = this.#heldAlert;
    this.#heldAlert = undefined;
    timer[Symbol.dispose]();
    this.#forward(bytes);
  }

  #forward(bytes: Buffer): void {
    this.#hasSiteSpokenLast = true;
    this.#activeAt = this.#now();
    if (!this.#browser.write(bytes)) this.#site.pause();
  }

  async #end(passOn: () => void): Promise<void> {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    // Chromium reads no reply until it has written all of an upload.
    this.#browser.resume();
    const hasCutOffSubmit = this.#mayOweReply() && (await this.#isSubmitWaiting());
    if (this.#browser.destroyed) return;
    if (hasCutOffSubmit) {
      this.#browser.end(brokenReply);
    } else {
      this.#releaseAlert();
      passOn();
    }
  }

  async #isSubmitWaiting(): Promise<boolean> {
    const submits = this.#submits;
    // The browser may put new requests on a connection of HTTP/2 that looks open, so its end is not delayed for long.
    const waitMs = this.#protocol === 'http/2' ? Math.max(this.#sentAt + lagMs - this.#now(), pollMs) : lagMs;
    // Polls are counted, so that a stall of this process does not use up the wait.
    for (let waitedMs = 0; !submits.isWaitingAt(this.#target); waitedMs += pollMs) {
      if (waitedMs >= waitMs || !submits.isGuarding || this.#protocol === 'other' || this.#browser.destroyed)
        return false;
      await submits.clock.sleep(pollMs);
    }
    return true;
  }

  /** Over HTTP/2, a site sends other frames while it owes a reply. */
  #mayOweReply(): boolean {
    return this.#hasSentRequest && (this.#protocol === 'http/2' || !this.#hasSiteSpokenLast);
  }

  /**
   * A request that crosses the end of an idle connection looks like one that the site took, and would fail its step.
   * HTTP/2 is not at risk, because a site says which requests it took before it closes.
   */
  #isStale(): boolean {
    const isIdle = this.#protocol === 'http/1' && this.#hasSentRequest && this.#hasSiteSpokenLast;
    return isIdle && this.#submits.isGuarding && this.#now() - this.#activeAt >= staleAfterMs;
  }

  #now(): number {
    return this.#submits.clock.monotonic();
  }
}
