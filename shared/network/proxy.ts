import { once } from 'node:events';
import net, { type AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { Socks5Server } from '@pondwader/socks5-server';
import { asError, ignore } from '../core/errors.ts';
import { dial, type Egress } from './dial.ts';
import { hostAndPort } from './policy.ts';
import { Tunnel, type SubmitReports } from './tunnel.ts';

export interface FailedConnection {
  target: string;
  error: Error;
}

/**
 * Every connection of a browser goes through this proxy, so that the policy can check its resolved address.
 * It uses SOCKS because an HTTP proxy returns its own error page for a dead site, which `goto` treats as success.
 */
export class EgressProxy implements AsyncDisposable {
  readonly #server: net.Server;
  readonly #sockets = new Set<Duplex>();
  readonly #egress: Egress;

  private constructor(egress: Egress, submits: SubmitReports, onFailure: (failure: FailedConnection) => void) {
    this.#egress = egress;
    const socks = new Socks5Server().setConnectionHandler(({ socket, destAddress, destPort }, answer) => {
      const target = hostAndPort(destAddress, destPort);
      this.#connect(socket, destAddress, destPort).then(
        (site) => {
          answer('REQUEST_GRANTED');
          if (socket instanceof net.Socket) new Tunnel(socket, site, target, submits).start();
        },
        (error: unknown) => {
          if (socket.destroyed) return;
          onFailure({ target, error: asError(error) });
          answer('GENERAL_FAILURE');
        },
      );
    });
    this.#server = net.createServer({ noDelay: true }, (socket) => {
      this.#sockets.add(socket);
      socket.on('error', ignore).on('close', () => this.#sockets.delete(socket));
      socks._handleConnection(socket);
    });
  }

  static async start(
    egress: Egress,
    submits: SubmitReports,
    onFailure: (failure: FailedConnection) => void,
  ): Promise<EgressProxy> {
    const proxy = new EgressProxy(egress, submits, onFailure);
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

  #connect(client: Duplex, host: string, port: number): Promise<net.Socket> {
    const closed = new AbortController();
    client.once('close', () => closed.abort());
    return dial(this.#egress, host, port, closed.signal);
  }
}
