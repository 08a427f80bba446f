import { once } from 'node:events';
import https from 'node:https';
import net from 'node:net';
import { Socks5Server } from '@pondwader/socks5-server';
import { generate } from 'selfsigned';
import { expect, onTestFinished, test } from 'vitest';
import { startVendor } from '../sites/vendor.ts';
import { user, workflowFolder } from '../support/cli.ts';
import { responseOf, runExec, valueOf } from '../support/engine.ts';
import { tempFolder } from '../support/folders.ts';
import { serve, site } from '../support/site.ts';

const proxy = { server: '##PROXY##', username: '##PROXY_USER##', password: '##PROXY_PASSWORD##' };

async function throughTheProxy(change = () => ({})) {
  const vendor = await startVendor();
  onTestFinished(vendor.close);
  const { url = vendor.url, allow = vendor.hosts, ...credentials } = await change(vendor);
  const run = async ({ page, args }) => {
    const ways = [
      async () => (await page.request.get(args.url)).status(),
      async () => (await require('system/http').send({ url: args.url })).status,
      async () => (await page.goto(args.url)).status(),
    ];
    return Promise.all(ways.map((way) => way().catch(({ message }) => message)));
  };
  return valueOf(run, {
    ownChromium: true,
    allow,
    inputs: { url },
    workflow: { browser: { proxy } },
    credentials: { ...vendor.credentials, VENDOR: 'unused-value', ...credentials },
  });
}

const thrice = (text) => Array(3).fill(expect.stringContaining(text));

test('the proxy carries page.request, system/http and the page', async () => {
  // The vendor answers 403 to any address but the proxy's.
  expect(await throughTheProxy()).toEqual([401, 401, 401]);
});

test('a dead proxy and a wrong password name their cause', async () => {
  const dead = await serve();
  await dead.close();
  expect(await throughTheProxy(({ hosts }) => ({ PROXY: dead.url, allow: [...hosts, dead.host] }))).toEqual(
    thrice('ECONNREFUSED'),
  );
  expect(await throughTheProxy(() => ({ PROXY_PASSWORD: 'wrong-password' }))).toEqual(
    thrice('does not accept the user name and password'),
  );
});

test("the destination and the proxy's own address are both checked", async () => {
  expect(await throughTheProxy(({ hosts }) => ({ allow: hosts.slice(1) }))).toEqual(
    thrice('The network policy refuses'),
  );
  expect(await throughTheProxy(({ hosts }) => ({ allow: hosts.slice(0, 1) }))).toEqual(
    thrice('The network policy refuses'),
  );
});

test('a SOCKS proxy works, and a host can go around it', async () => {
  const [portal, users] = [await site({ '/': 'Hello' }), []];
  const socks = new Socks5Server().setAuthHandler(
    ({ username, password }) => users.push(`${username}:${password}`) > 0,
  );
  const server = net.createServer((socket) => socks._handleConnection(socket)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const host = `127.0.0.1:${server.address().port}`;
  for (const bypass of ['.example.com', 'example.com, 127.0.0.1']) {
    const workflow = { browser: { proxy: { server: `socks5://${host}`, username: 'a', password: 'b', bypass } } };
    expect(
      await responseOf(({ site }) => Http.get(site), {
        site: portal,
        allow: [host],
        workflow,
        node: { props: { site: '${variables.site}' } },
      }),
    ).toBe('Hello');
  }
  expect(users).toEqual(['a:b']);
});

test('a computed token is bound to the origins of what it was made from', async () => {
  const portal = await site();
  const exec = ({ site }) =>
    Http.get(site, { headers: { authorization: Credentials.base64(Credentials.hmac({ key: '##KEY##', data: 'x' })) } });
  const credentials = { KEY: { value: 'a-signing-key', origins: ['https://api.example'] } };
  const { error } = await runExec(exec, { site: portal, credentials, node: { props: { site: '${variables.site}' } } });
  expect([error.message, portal.requests]).toEqual([
    expect.stringContaining('##BASE64## is bound to https://api.example'),
    [],
  ]);
});

test('system/http speaks TLS to the name that it was given, directly and through a proxy', async () => {
  const vendor = await startVendor();
  onTestFinished(vendor.close);
  const { private: key, cert } = await generate([{ name: 'commonName', value: 'localhost' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'subjectAltName', altNames: [{ type: 2, value: 'localhost' }] }],
  });
  const server = https
    .createServer({ key, cert }, ({ socket }, response) => response.end(socket.remoteAddress))
    .listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());

  const credentials = Object.entries(vendor.credentials).map(([name, value]) => [
    `STEPWRIGHT_CREDENTIAL_${name}`,
    value,
  ]);
  const { cli } = user({
    ...Object.fromEntries(credentials),
    NODE_EXTRA_CA_CERTS: `${tempFolder({ cert })}/cert`,
    STEPWRIGHT_ALLOW_HOSTS: '127.0.0.1',
  });
  const exec = ({ port }) =>
    Promise.all(
      ['localhost', '127.0.0.1'].map((host) => Http.get(`https://${host}:${port}`).catch(({ message }) => message)),
    );
  const responseWith = async (browser) =>
    (
      await cli(
        'run',
        workflowFolder({ browser, nodes: { main: { exec, props: { port: server.address().port } } } }),
        '--json',
      )
    ).json.response;
  expect([await responseWith({}), await responseWith({ proxy })]).toEqual(
    ['127.0.0.1', '127.0.0.2'].map((from) => [from, expect.stringContaining('does not match certificate')]),
  );
});
