// A Chromium that runs by itself, and is reached only over its debugging port.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { launchOptions } from '../../shared/browser/providers/launch.ts';
import { CdpConnection } from '../../shared/browser/providers/remote/connection.ts';
import { openHome } from '../../shared/runtime/local/home.ts';

const flags = [
  ...['--headless', '--no-sandbox', '--disable-gpu', '--disable-software-rasterizer', '--hide-scrollbars'],
  ...['--disable-background-networking', '--disable-popup-blocking', '--remote-debugging-port=0'],
  '--host-resolver-rules=MAP *.example 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
];
/** Covers the temporary folder, and with it every folder of a test, with an empty one. Only the fonts' settings go along. */
const withOwnDisk = `conf=$(cat "$HOME/fonts.conf") && mount -t tmpfs tmpfs "$TMPDIR" && mkdir -p "$HOME" &&
  echo "$conf" > "$HOME/fonts.conf" && exec "$@"`;

/** With `ownDisk` it shares no folder with the runner, which needs util-linux's `unshare`. */
export async function startRemoteChromium({ ownDisk = false } = {}) {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'sw-test-'));
  using home = await openHome({ ...process.env, STEPWRIGHT_HOME: scratch, STEPWRIGHT_CHROMIUM: '' });
  const { executablePath, env } = await launchOptions(home.browser, scratch);
  const apart = ownDisk ? ['unshare', '--map-root-user', '--mount', 'sh', '-c', withOwnDisk, 'sh'] : [];
  const [program, ...args] = [...apart, executablePath, ...flags, `--user-data-dir=${scratch}/profile`];
  const child = spawn(program, args, { env, cwd: '/', stdio: ['ignore', 'ignore', 'pipe'], detached: true });
  const exited = once(child, 'exit');
  const url = await new Promise((resolve, reject) => {
    let said = '';
    child.stderr.on('data', (text) => /ws:\S+\n/.test((said += text)) && resolve(/ws:\S+/.exec(said)[0]));
    exited.then(() => reject(new Error(`The remote Chromium did not start: ${said}`)), reject);
  });

  async function call(method, params = {}) {
    await using connection = await CdpConnection.open({ url, headers: {} });
    return await connection.call(method, params);
  }
  return {
    url,
    port: Number(new URL(url).port),
    call,
    contexts: async () => (await call('Target.getBrowserContexts')).browserContextIds,
    tabs: async () => (await call('Target.getTargets')).targetInfos.filter(({ type }) => type === 'page'),
    async crash(targetId) {
      await using connection = await CdpConnection.open({ url, headers: {} });
      const { sessionId } = await connection.call('Target.attachToTarget', { targetId, flatten: true });
      await new Promise((resolve) => {
        connection.onMessage = ({ method }) => method === 'Inspector.targetCrashed' && resolve(undefined);
        connection.post({ id: 1, method: 'Page.crash', sessionId });
      });
    },
    async stop() {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
      await exited;
      fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/**
 * Stands in front of a Chromium as a service would. It wants a key, and takes one connection at a time. `cut` drops the
 * connections, and `isDown` refuses new ones.
 */
export async function startGateway(chromium) {
  const [key, open] = [randomUUID(), new Set()];
  const gateway = {
    key,
    isDown: false,
    connections: () => open.size,
    cut: () => open.forEach((socket) => socket.destroy()),
  };
  const hasKey = ({ url }) => new URL(url, 'http://gateway').searchParams.get('key') === key;
  const server = http.createServer((request, response) => {
    response.statusCode = gateway.isDown ? 503 : hasKey(request) ? 200 : 401;
    response.end(JSON.stringify({ webSocketDebuggerUrl: chromium.url }));
  });
  server.on('upgrade', (request, socket) => {
    socket.on('error', () => undefined);
    const refusal = gateway.isDown ? 503 : !hasKey(request) ? 401 : open.size >= gateway.atOnce ? 429 : undefined;
    if (refusal) return void socket.end(`HTTP/1.1 ${refusal} No\r\nContent-Length: 0\r\n\r\n`);
    const far = net.connect({ port: chromium.port, host: '127.0.0.1', noDelay: true }).on('error', () => undefined);
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    far.write(`GET ${new URL(chromium.url).pathname} HTTP/1.1\r\n${headers.join('')}\r\n`);
    open.add(socket);
    socket.on('end', () => socket.destroy()).on('close', () => (open.delete(socket), far.destroy()));
    socket.pipe(far.on('close', () => socket.end())).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(gateway, {
    atOnce: 1,
    address: `http://127.0.0.1:${server.address().port}/?key=${key}`,
    close() {
      gateway.cut();
      server.close();
    },
  });
}
