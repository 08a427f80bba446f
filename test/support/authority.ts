// A private authority for tests, and sites that have its certificates.
import { once } from 'node:events';
import http2 from 'node:http2';
import { generate } from 'selfsigned';
import { onTestFinished } from 'vitest';
import { onAnAllowedPort } from './site.ts';

async function certify(commonName, options) {
  const made = await generate([{ name: 'commonName', value: commonName }], {
    keyType: 'ec',
    algorithm: 'sha256',
    notBeforeDate: new Date('2020-01-01'),
    notAfterDate: new Date(Date.now() + 30 * 86_400_000),
    ...options,
  });
  return { key: made.private, cert: made.cert };
}

export async function authority(name = 'Test authority') {
  const ca = await certify(name, { extensions: [{ name: 'basicConstraints', cA: true, critical: true }] });
  const issue = (commonName, { altName = { type: 7, ip: '127.0.0.1' }, ...options } = {}) =>
    certify(commonName, { ca, extensions: [{ name: 'subjectAltName', altNames: [altName] }], ...options });
  return { cert: ca.cert, issue };
}

/** Answers with the name in the client's certificate, or "nobody". `hits` has each request's HTTP version. */
export async function tlsSite(options) {
  const [sockets, hits] = [[], []];
  const server = await onAnAllowedPort(async (port) => {
    const started = http2.createSecureServer({ allowHTTP1: true, ...options }, (request, response) => {
      hits.push(request.httpVersion);
      response.setHeader('content-type', 'text/html');
      response.end(request.socket.getPeerCertificate().subject?.CN ?? 'nobody');
    });
    await once(started.on('connection', (socket) => sockets.push(socket)).listen(port, '127.0.0.1'), 'listening');
    return started;
  });
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `https://${host}`, hits };
}
