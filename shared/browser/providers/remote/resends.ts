// Over HTTP/2, nothing in the protocol stops Chromium from sending a submit again after a hang-up, or reports it.
// But the reply to the second one comes on a new connection, from a site that had one before.
import { isSafeMethod } from '../../../network/submits.ts';
import type { SubmitReports } from '../../../network/tunnel.ts';
import type { CdpMessage } from './connection.ts';

interface Reply {
  url: string;
  protocol?: string;
  connectionReused?: boolean;
}

interface NetworkEvent {
  requestId: string;
  request?: { method: string };
  response?: Reply;
  redirectResponse?: Reply;
}

export class ResendWatch {
  readonly #submits: SubmitReports;
  readonly #warn: (text: string) => void;
  /** The methods of the submits that wait for a reply, by their requests' ids. */
  readonly #waiting = new Map<string, string>();
  readonly #connectedOrigins = new Set<string>();

  constructor(submits: SubmitReports, warn: (text: string) => void) {
    this.#submits = submits;
    this.#warn = warn;
  }

  note({ method = '', params }: CdpMessage): void {
    if (!/^Network\.(requestWillBeSent|responseReceived|loadingFailed)$/.test(method)) return;
    const { requestId, request, redirectResponse, response = redirectResponse } = params as NetworkEvent;
    if (response) this.#onReply(this.#waiting.get(requestId), response);
    this.#waiting.delete(requestId);
    if (request && !isSafeMethod(request.method) && this.#submits.isGuarding)
      this.#waiting.set(requestId, request.method);
  }

  /** A page that was open before this process came may have a connection too. */
  noteOpenPage(url: string): void {
    this.#connectedOrigins.add(URL.parse(url)?.origin ?? '');
  }

  #onReply(method: string | undefined, { url, protocol = '', connectionReused }: Reply): void {
    if (!/^h[23]/.test(protocol)) return;
    const { origin, pathname } = new URL(url);
    if (method && !connectionReused && this.#connectedOrigins.has(origin))
      this.#warn(
        `${method} ${origin}${pathname} was answered on a new connection. If the site hung up on the old one, the remote browser has sent it twice. Check on the site.`,
      );
    this.#connectedOrigins.add(origin);
  }
}
