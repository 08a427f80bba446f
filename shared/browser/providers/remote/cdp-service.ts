import { unescape } from 'node:querystring';
import { ignore } from '../../../core/errors.ts';
import { own } from '../../../core/json.ts';
import { digest } from '../../../storage/table.ts';
import { CdpConnection, connectMs } from './connection.ts';
import { UnreachableError, type BrowserService, type Endpoint, type StartedSession } from './service.ts';

/** A browser that is already running at an address. A session there is only the flow's context. */
export class CdpService implements BrowserService {
  readonly turnKey: string;
  readonly #url: URL;
  readonly #headers: Record<string, string>;

  constructor(address: URL) {
    const { username, password } = address;
    const basic = Buffer.from(unescape(`${username}:${password}`)).toString('base64');
    this.#headers = username || password ? { authorization: `Basic ${basic}` } : {};
    this.#url = Object.assign(new URL(address), { username: '', password: '', hash: '' });
    this.turnKey = digest(address.href);
  }

  async start(token: string): Promise<StartedSession> {
    return { id: token };
  }

  async endpointOf(): Promise<Endpoint> {
    const url = this.#url.protocol.startsWith('ws') ? this.#url.href : await this.#discover();
    return { url, headers: this.#headers };
  }

  async end({ contextId }: { contextId?: string | undefined }): Promise<void> {
    if (contextId === undefined) return;
    await using connection = await CdpConnection.open(await this.endpointOf());
    await connection.disposeContext(contextId);
  }

  /** Chromium's WebSocket has a new path each time that it starts, and its HTTP address says which. */
  async #discover(): Promise<string> {
    const url = new URL(this.#url);
    url.pathname = url.pathname.replace(/(\/json\/version)?\/?$/, '/json/version');
    const response = await fetch(url, { headers: this.#headers, signal: AbortSignal.timeout(connectMs) }).catch(
      (error: unknown) => Promise.reject(UnreachableError.ofCause(error)),
    );
    const found = own(await response.json().catch(ignore), 'webSocketDebuggerUrl');
    if (!response.ok) throw UnreachableError.ofStatus(response.status);
    const named = typeof found === 'string' ? URL.parse(found) : null;
    if (!named) throw new UnreachableError('what answers there is not a Chromium with remote debugging', true);
    // Behind a proxy, the browser does not know its own address. The key goes only where the operator has sent it.
    return Object.assign(url, { pathname: named.pathname }).href.replace(/^http/, 'ws');
  }
}
