// Agents for Node's own HTTP clients. They open every connection through `dial`, and use none twice.
import http from 'node:http';
import https from 'node:https';
import type { Duplex } from 'node:stream';
import { asError, errorCode } from '../core/errors.ts';
import { dial, type Egress } from './dial.ts';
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
    const socket = await dial(egress, host, port, signal).catch((error: unknown) => {
      onFailure({ target, error: asError(error) });
      throw new Error(connectionFailed);
    });
    if (protocol !== 'https:') return socket;
    const ignoresErrors = options.rejectUnauthorized === false;
    return startTlsForRequest(socket, { host, context: contextFor(egress.tls, target), ignoresErrors }).on(
      'error',
      (cause) => {
        const error = certificateError(errorCode(cause), target);
        if (error) onFailure({ target, error });
      },
    );
  }

  const agent = protocol === 'https:' ? new https.Agent() : new http.Agent();
  agent.createConnection = (options, done: (error: Error | null, socket?: Duplex) => void): undefined => {
    connect(options).then((socket) => done(null, socket), done);
  };
  return agent;
}
