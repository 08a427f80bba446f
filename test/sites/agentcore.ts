// A stand-in for Bedrock AgentCore Browser. It checks each signature itself, and gives each session a real Chromium.
import { createHash, createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { buffer } from 'node:stream/consumers';
import { startRemoteChromium } from '../support/remote-chromium.ts';

const sha256 = (data) => createHash('sha256').update(data).digest('hex');
const hmac = (key, data) => createHmac('sha256', key).update(data).digest();

/** The access key, if the request has a right and fresh Signature Version 4. */
function signerOf({ method, url, headers }, body, secret) {
  const pattern = /^AWS4-HMAC-SHA256 Credential=([^/]+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/;
  const [, accessKey, scope = '', names = '', given] = pattern.exec(headers.authorization ?? '') ?? [];
  const time = headers['x-amz-date'] ?? '';
  const signedAt = Date.parse(time.replace(/^(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:'));
  if (scope !== `${time.slice(0, 8)}/us-east-1/bedrock-agentcore/aws4_request`) return undefined;
  if (!names.split(';').includes('host') || !(Math.abs(Date.now() - signedAt) < 300_000)) return undefined;
  const [path, query = ''] = url.split('?');
  const signed = names.split(';').map((name) => `${name}:${headers[name]}\n`);
  const canonical = [method, path, query.split('&').sort().join('&'), signed.join(''), names, sha256(body)].join('\n');
  const key = scope.split('/').reduce(hmac, `AWS4${secret}`);
  const signature = hmac(key, ['AWS4-HMAC-SHA256', time, scope, sha256(canonical)].join('\n')).toString('hex');
  return signature === given ? accessKey : undefined;
}

const failure = (status, type, message) => ({ status, type, body: { message } });

/** `allows(accessKey, action, browserId)` stands for IAM. */
export async function startAgentCore({ secret = 'offline', allows = async () => true } = {}) {
  const sessions = [];
  const refused = [];
  const standIn = { sessions, refused, intercept: (_action, pass) => pass() };

  async function refusalOf(request, body, action, browserId) {
    const accessKey = signerOf(request, body, secret);
    if (accessKey && (await allows(accessKey, action, browserId))) return undefined;
    refused.push(action);
    return failure(403, 'AccessDeniedException', accessKey ? `${action} is not allowed` : 'The signature is wrong');
  }

  async function terminate(session) {
    session.status = 'TERMINATED';
    await (await session.chromium).stop();
  }

  function describe({ browserIdentifier, sessionId, createdAt, status }) {
    const path = `/browser-streams/${browserIdentifier}/sessions/${sessionId}/automation`;
    const automationStream = { streamEndpoint: url.replace('http', 'ws') + path, streamStatus: 'ENABLED' };
    return { status: 200, body: { browserIdentifier, sessionId, createdAt, status, streams: { automationStream } } };
  }

  async function answer(verb, browserIdentifier, sessionId, input) {
    if (verb === 'start') {
      if (!/^[\w-]{33,256}$/.test(input.clientToken) || input.sessionTimeoutSeconds > 28_800)
        return failure(400, 'ValidationException', 'The token or the timeout is not valid');
      let session = sessions.find(({ clientToken }) => clientToken === input.clientToken);
      if (!session) {
        const made = { browserIdentifier, sessionId: randomUUID(), createdAt: new Date().toISOString() };
        sessions.push((session = { ...input, ...made, status: 'READY', streams: 0, chromium: startRemoteChromium() }));
      }
      await session.chromium;
      return describe(session);
    }
    const session = sessions.find((each) => each.sessionId === sessionId);
    if (!session) return failure(404, 'ResourceNotFoundException', 'There is no such session');
    if (verb === 'get') return describe(session);
    if (session.status !== 'READY') return failure(409, 'ConflictException', 'The session has ended');
    await terminate(session);
    return describe(session);
  }

  const server = http.createServer(async (request, response) => {
    const [{ pathname, searchParams }, bytes] = [new URL(request.url, url), await buffer(request)];
    const [, browserId, verb] = /^\/browsers\/(.+)\/sessions\/(start|get|stop)$/.exec(pathname);
    const action = `${verb[0].toUpperCase()}${verb.slice(1)}BrowserSession`;
    const pass = () => answer(verb, browserId, searchParams.get('sessionId'), JSON.parse(String(bytes) || '{}'));
    const { status, type, body } =
      (await refusalOf(request, bytes, action, browserId)) ?? (await standIn.intercept(action, pass));
    response.writeHead(status, { 'content-type': 'application/json', ...(type && { 'x-amzn-errortype': type }) });
    response.end(JSON.stringify(body));
  });

  server.on('upgrade', async (request, socket) => {
    socket.on('error', () => undefined);
    const [, browserId, id] = /^\/browser-streams\/(.+)\/sessions\/(.+)\/automation$/.exec(request.url);
    const session = sessions.find(({ sessionId, status }) => sessionId === id && status === 'READY');
    const refusal = await refusalOf(request, '', 'ConnectBrowserAutomationStream', browserId);
    // A session takes one stream at a time.
    const status = refusal?.status ?? (!session ? 404 : session.isConnected && 429);
    if (status) return socket.end(`HTTP/1.1 ${status} No\r\ncontent-length: 0\r\n\r\n`);
    Object.assign(session, { isConnected: true, streams: session.streams + 1 });
    const chromium = new URL((await session.chromium).url);
    const upstream = net.connect(chromium.port, '127.0.0.1');
    upstream.write(
      `GET ${chromium.pathname} HTTP/1.1\r\nHost: ${chromium.host}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n` +
        `Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ${request.headers['sec-websocket-key']}\r\n\r\n`,
    );
    socket.pipe(upstream).pipe(socket);
    upstream.on('error', () => undefined).on('close', () => socket.destroy());
    socket.on('close', () => upstream.destroy() && (session.isConnected = false));
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(standIn, {
    url,
    terminate,
    async close() {
      server.close().closeAllConnections();
      await Promise.all(sessions.map(terminate));
    },
  });
}
