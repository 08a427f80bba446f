// Agents for Node's own HTTP clients. They open every connection through `dial`, and use none twice.
import http from 'node:http';
import https from 'node:https';
import type { Duplex } from 'node:stream';
import { asError, errorCode } from '../core/errors.ts';
import { dial, type Egress } from './dial.ts';
import { dialIntercepted } from './intercepted.ts';
import { hostAndPort } from './policy.ts';
import { connectionFailed, type FailedConnection } from './proxy.ts';
import { certificateError, contextFor, startTlsForRequest } from './tls.ts';

export function agentFor(
  protocol: string,
  egress: Egress,
  signal: AbortSignal,
  onFailure: (failure: FailedConnection) => void,
): http.Agent {
  async function connect(options: https.RequestOptions): Promise<Duplex> {
    const [host, port] = [options.host ?? '', Number(options.port)];
    const target = hostAndPort(host, port);
    const [isTls, ignoresErrors] = [protocol === 'https:', options.rejectUnauthorized === false];
    const failToConnect = (error: unknown): never => {
      onFailure({ target, error: asError(error) });
      throw new Error(connectionFailed);
    };
    const noteCertificateError = (cause: unknown): void => {
      const error = certificateError(errorCode(cause), target);
      if (error) onFailure({ target, error });
    };
    if (egress.interceptor) {
      const site = await dialIntercepted(egress, egress.interceptor, [host, port], signal).catch(failToConnect);
      const started = site.start({ client: 'script', isTls, ignoresErrors });
      started.catch(noteCertificateError);
      return started;
    }
    const socket = await dial(egress, host, port, signal).catch(failToConnect);
    if (!isTls) return socket;
    const context = contextFor(egress.tls, target);
    return startTlsForRequest(socket, { host, context, ignoresErrors }).on('error', noteCertificateError);
  }

  const agent = protocol === 'https:' ? new https.Agent() : new http.Agent();
  agent.createConnection = (options, done: (error: Error | null, socket?: Duplex) => void): undefined => {
    connect(options).then((socket) => done(null, socket), done);
  };
  return agent;
}
