import { once } from 'node:events';
import net, { type AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { Socks5Server } from '@pondwader/socks5-server';
import { abortable } from '../core/async.ts';
import { asError, ignore } from '../core/errors.ts';
import { dial, type Egress } from './dial.ts';
import { dialIntercepted } from './intercepted.ts';
import { hostAndPort } from './policy.ts';
import { startsTls } from './tls-records.ts';
import type { TlsRelay } from './tls-relay.ts';
import { Tunnel, type SubmitReports } from './tunnel.ts';

export interface FailedConnection {
  target: string;
  error: Error;
}

export interface ProxyOptions {
  egress: Egress;
  submits: SubmitReports;
  relay: TlsRelay | undefined;
  onFailure: (failure: FailedConnection) => void;
}

/** This is all that Chromium says of a connection that the proxy could not open. */
export const connectionFailed = 'ERR_SOCKS_CONNECTION_FAILED';

/**
 * Every connection of a browser goes through this proxy, so that the policy can check its resolved address.
 * It uses SOCKS because an HTTP proxy returns its own error page for a dead site, which `goto` treats as success.
 */
export class EgressProxy implements AsyncDisposable {
  readonly #server: net.Server;
  readonly #sockets = new Set<Duplex>();
  readonly #options: ProxyOptions;

  private constructor(options: ProxyOptions) {
    this.#options = options;
    const socks = new Socks5Server().setConnectionHandler(({ socket, destAddress, destPort }, answer) => {
      if (socket instanceof net.Socket)
        this.#carry(socket, destAddress, destPort, answer).catch(() => socket.destroy());
    });
    this.#server = net.createServer({ noDelay: true }, (socket) => {
      this.#sockets.add(socket);
      socket.on('error', ignore).on('close', () => this.#sockets.delete(socket));
      socks._handleConnection(socket);
    });
  }

  static async start(options: ProxyOptions): Promise<EgressProxy> {
    const proxy = new EgressProxy(options);
    await once(proxy.#server.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  get url(): string {
    return `socks5://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const socket of this.#sockets) socket.destroy();
    await this.#server[Symbol.asyncDispose]();
  }

  async #carry(
    browser: net.Socket,
    host: string,
    port: number,
    answer: (status: 'REQUEST_GRANTED' | 'GENERAL_FAILURE') => void,
  ): Promise<void> {
    const { egress, submits, relay } = this.#options;
    const target = hostAndPort(host, port);
    const onFailure = (error: Error): void => this.#options.onFailure({ target, error });
    const closed = new AbortController();
    browser.once('close', () => closed.abort());
    const connect = (): Promise<net.Socket> => dial(egress, host, port, closed.signal);
    const { interceptor } = egress;
    const dialled = interceptor ? dialIntercepted(egress, interceptor, [host, port], closed.signal) : connect();
    const site = await dialled.catch((error: unknown) => {
      if (browser.destroyed) return;
      onFailure(asError(error));
      answer('GENERAL_FAILURE');
    });
    if (!site) return;
    answer('REQUEST_GRANTED');
    const hello = relay && (await peek(browser, closed.signal));
    const isTls = hello && startsTls(hello);
    let stream: Duplex | undefined;
    if (site instanceof net.Socket)
      stream = isTls ? await relay.connect({ host, port, site, hello, redial: connect, onFailure }) : site;
    else if (!site.isClosed)
      stream = await (isTls ? relay.intercept(site, target, onFailure) : site.start({ client: 'page', isTls: false }));
    if (!stream || stream.destroyed) browser.destroy();
    else new Tunnel(browser, stream, target, submits).start();
  }
}

/** Returns the first chunk, and leaves it to be read. */
function peek(socket: net.Socket, signal: AbortSignal): Promise<Buffer> {
  const first = Promise.withResolvers<Buffer>();
  socket.once('data', (chunk: Buffer) => {
    socket.pause().unshift(chunk);
    first.resolve(chunk);
  });
  socket.resume();
  return abortable(first.promise, signal);
}
