// A site that hangs up, over HTTP, TLS or HTTP/2. Its certificate is made for these tests, and nothing else trusts it.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

const read = (name) => fs.readFileSync(new URL(`../sites/tls/${name}.pem`, import.meta.url));
const tls = { key: read('key'), cert: read('cert') };
const servers = {
  http: () => http.createServer(),
  'TLS 1.2': () => https.createServer({ ...tls, maxVersion: 'TLSv1.2' }),
  'TLS 1.3': () => https.createServer(tls),
  'HTTP/2': () => http2.createSecureServer(tls),
};
export const protocols = Object.keys(servers);

/** Under TLS, `end` sends an alert first. Under HTTP/2, `frames` sends a ping and a GOAWAY first. */
const hangUps = {
  close: ({ raw }) => raw.destroy(),
  reset: ({ raw }) => raw.resetAndDestroy(),
  end: ({ socket }) => net.Socket.prototype.end.call(socket),
  frames: ({ socket, session }) => (session ? session.ping(() => session.destroy()) : socket.destroy()),
};
export const waysToHangUp = Object.keys(hangUps);

/** Both buttons post `id` to /pay. */
const payPage = (id) => `<form method=post action=/pay><button id=form name=id value="${id}">Pay</button></form>
  <button id=fetch onclick="fetch('/pay', { method: 'POST', body: 'id=${id}' }).then(() => (document.body.innerHTML = 'Paid'))">Pay</button>`;

/**
 * `paid` lists the id of each POST. `hangUpOn` returns a way to hang up on it, or nothing to answer it.
 * With `idleMs`, the site closes idle connections, and does not announce that it will.
 */
export async function rudeSite(protocol, { hangUpOn = () => undefined, idleMs = 0, latencyMs = 0 } = {}) {
  const [paid, ports, connections] = [[], [], new Map()];
  const server = Object.assign(servers[protocol](), { keepAliveTimeout: 0 });
  server.prependListener('connection', (raw) => connections.set(raw.remotePort, { raw, socket: raw }));
  server.prependListener('secureConnection', (socket) => (connections.get(socket.remotePort).socket = socket));
  server.on('request', async (request, response) => {
    const port = request.socket.remotePort;
    const connection = Object.assign(connections.get(port), { session: request.stream?.session });
    clearTimeout(connection.idle);
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    ports.push(port);
    if (request.method === 'POST') {
      paid.push(new URLSearchParams(body).get('id'));
      const way = hangUpOn(paid.at(-1));
      if (way) return void hangUps[way](connection);
    }
    response.setHeader('content-type', 'text/html');
    response.end(request.method === 'POST' ? 'Paid' : payPage(request.url.split('?')[1]));
    if (idleMs) connection.idle = setTimeout(() => (connection.session ?? connection.socket).destroy(), idleMs);
  });
  server.on('upgrade', acceptWebSocket);
  let port = await start(server);
  if (latencyMs) port = await start(slowLinkTo(port, latencyMs));
  const host = `127.0.0.1:${port}`;
  return { host, url: `${protocol === 'http' ? 'http' : 'https'}://${host}`, paid, ports };
}

/** Answers each message with an empty one. */
function acceptWebSocket({ headers }, socket) {
  const key = `${headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`;
  const accept = createHash('sha1').update(key).digest('base64');
  socket.write(
    `HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`,
  );
  socket.on('data', () => socket.write(Buffer.from([0x81, 0]))).on('error', () => {});
}

function slowLinkTo(port, latencyMs) {
  const relay = (from, to) =>
    from
      .on('data', (chunk) => setTimeout(() => to.write(chunk), latencyMs))
      .on('close', () => setTimeout(() => to.end(), latencyMs))
      .on('error', () => {});
  return net.createServer({ noDelay: true }, (near) => {
    const far = net.connect({ port, host: '127.0.0.1', noDelay: true });
    relay(near, far);
    relay(far, near);
  });
}

async function start(server) {
  const sockets = [];
  await once(server.on('connection', (socket) => sockets.push(socket)).listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

/** With `ca`, the proxy speaks TLS with the site. Otherwise the browser does. */
export const waysToTrust = { ignoreHTTPSErrors: { ignoreHTTPSErrors: true }, ca: { ca: tls.cert.toString() } };

/** One step for each payment, in one browser. A step that fails leads to the next, as one that succeeds does. */
export function paying(payments, fields = {}) {
  const nodes = payments.map(({ id, url, button, pauseMs = 0 }, index) => {
    const next = payments[index + 1]?.id ?? 'end';
    const run = `module.exports = async ({ page }) => {
      await page.goto('${url}/?${id}');
      await page.waitForTimeout(${pauseMs});
      await page.click('#${button}');
      await page.getByText('Paid').waitFor();
    };`;
    return [id, { run, transitions: [{ to: next }], error: next, ...fields }];
  });
  return { captureFailures: false, nodes: { ...Object.fromEntries(nodes), end: { type: 'output' } } };
}
