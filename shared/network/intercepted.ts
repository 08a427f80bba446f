// Opens a connection through a flow's interceptor. TLS ends here, so that the interceptor can read the requests.
import { once } from 'node:events';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { ignore } from '../core/errors.ts';
import { dial, type Egress } from './dial.ts';
import type { HttpClient, Interceptor } from './interceptor.ts';
import { hostAndPort } from './policy.ts';
import { contextFor, startTls } from './tls.ts';

export interface InterceptedConnection {
  /** Says that the real site has gone, if there is one. */
  readonly isClosed: boolean;
  /** Rejects if the handshake with the real site fails. */
  start(how: { client: HttpClient; isTls: boolean; ignoresErrors?: boolean | undefined }): Promise<Duplex>;
}

export async function dialIntercepted(
  egress: Egress,
  interceptor: Interceptor,
  [host, port]: [host: string, port: number],
  signal: AbortSignal,
): Promise<InterceptedConnection> {
  const target = hostAndPort(host, port);
  const site = await interceptor.dial(target, () => dial(egress, host, port, signal));

  async function secure(socket: Socket, ignoresErrors: boolean | undefined): Promise<Duplex> {
    const context = contextFor(egress.tls, target);
    const secured = startTls(socket, { host, context, ignoresErrors, protocols: ['http/1.1'] }).on('error', ignore);
    await once(secured, 'secureConnect', { signal });
    return secured;
  }

  return {
    get isClosed() {
      return site?.destroyed ?? false;
    },
    async start({ client, isTls, ignoresErrors = egress.tls?.ignoresErrors }) {
      const { origin } = new URL(`${isTls ? 'https' : 'http'}://${target}`);
      return interceptor.carry(origin, client, site && isTls ? await secure(site, ignoresErrors) : site);
    },
  };
}
