import { createPrivateKey } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import net from 'node:net';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { Worker } from 'node:worker_threads';
import { expect, onTestFinished, test } from 'vitest';
import { agentFor } from '../../shared/network/agents.ts';
import { NetworkPolicy } from '../../shared/network/policy.ts';
import { startVendor } from '../sites/vendor.ts';
import { authority, tlsSite } from '../support/authority.ts';
import { runExec, runScript, valueOf } from '../support/engine.ts';
import { onAnAllowedPort, site } from '../support/site.ts';

const company = await authority();
const [server, client] = [await company.issue('portal'), await company.issue('clerk')];
const fixture = (name) => fs.readFileSync(new URL(`../sites/tls/${name}`, import.meta.url));

/** For each site, what the page, page.request and system/http get: the site's text, or the error. */
function visit(sites, browser, { allow = [], credentials = {} } = {}) {
  const run = async ({ page, args }) => {
    const results = [];
    for (const url of args.urls) {
      const tab = await page.context().newPage();
      const ways = [
        async () => (await tab.goto(url)).text(),
        async () => (await page.request.get(url)).text(),
        () => require('system/http').get(url),
      ];
      results.push([]);
      for (const way of ways) results.at(-1).push(await way().catch(({ message }) => message));
      await tab.close();
    }
    return results;
  };
  const [urls, hosts] = [sites.map(({ url }) => url), sites.map(({ host }) => host)];
  return valueOf(run, { allow: [...hosts, ...allow], inputs: { urls }, workflow: { browser }, credentials });
}

const thrice = (text) => Array(3).fill(expect.stringContaining(text));

test('ca trusts that authority, and every other check stays on', async () => {
  const sites = await Promise.all(
    [
      server,
      await (await authority('Stranger')).issue('portal'),
      await company.issue('other', { altName: { type: 2, value: 'localhost' } }),
      await company.issue('portal', { notAfterDate: new Date('2021-01-01') }),
    ].map(tlsSite),
  );
  const asSavedOnWindows = `\ufeffIssued to us\n${company.cert}`.replaceAll('\n', '\r\n');
  expect(await visit(sites, { ca: asSavedOnWindows })).toEqual([
    thrice('nobody'),
    thrice("Put that authority's certificate in browser.ca"),
    thrice('is for another name'),
    thrice('has expired'),
  ]);
  expect(sites.map(({ hits }) => hits.slice(0, 1))).toEqual([['2.0'], [], [], []]);
});

test('a client certificate goes to its origin alone, through a proxy, from a key or a pfx', async () => {
  const vendor = await startVendor(onAnAllowedPort);
  onTestFinished(vendor.close);
  const demanding = { ...server, requestCert: true, ca: [company.cert, fixture('client.pem')] };
  const stranger = await (await authority('Stranger')).issue('clerk');
  const sites = await Promise.all(
    [
      demanding,
      { ...demanding, maxVersion: 'TLSv1.2' },
      { ...demanding, rejectUnauthorized: false },
      demanding,
      { ...demanding, ...stranger },
    ].map(tlsSite),
  );
  const pair = { cert: client.cert, key: '##KEY##', passphrase: '##PASSPHRASE##' };
  const browser = {
    ca: ['##CA##'],
    proxy: { server: '##PROXY##', username: '##PROXY_USER##', password: '##PROXY_PASSWORD##' },
    clientCertificates: [
      { origin: `${sites[0].url}/`, ...pair },
      { origin: sites[1].url, pfx: '##PFX##', passphrase: '##PASSPHRASE##' },
      { origin: sites[4].url, ...pair },
    ],
  };
  const locked = { type: 'pkcs8', format: 'pem', cipher: 'aes-256-cbc', passphrase: 'open-sesame' };
  const credentials = {
    ...vendor.credentials,
    CA: company.cert,
    KEY: createPrivateKey(client.key).export(locked),
    PASSPHRASE: locked.passphrase,
    PFX: fixture('client.pfx').toString('base64'),
  };
  expect(await visit(sites, browser, { allow: vendor.hosts, credentials })).toEqual([
    thrice('clerk'),
    thrice('from-pfx'),
    thrice('nobody'),
    thrice(`Set one for ${sites[3].url} in browser.clientCertificates`),
    thrice('browser.ca'),
  ]);
});

test("ca also trusts an https proxy's certificate", async () => {
  const [intranet, tunnels] = [await tlsSite(server), []];
  const proxy = https.createServer(server).on('connect', ({ url }, browser) => {
    const far = net.connect(Number(url.split(':')[1]), '127.0.0.1');
    tunnels.push(browser, far);
    browser.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(browser, far, browser, () => {});
  });
  await onAnAllowedPort((port) => once(proxy.listen(port, '127.0.0.1'), 'listening'));
  onTestFinished(() => [proxy.close(), tunnels.map((socket) => socket.destroy())]);
  const host = `127.0.0.1:${proxy.address().port}`;
  const browser = { ca: company.cert, proxy: { server: `https://${host}` } };
  expect(await visit([intranet], browser, { allow: [host] })).toEqual([thrice('nobody')]);
  expect(tunnels.length).toBeGreaterThanOrEqual(6);
});

test('ignoreHTTPSErrors accepts any certificate', async () => {
  const expired = await tlsSite(await company.issue('portal', { notAfterDate: new Date('2021-01-01') }));
  expect(await visit([expired], { ignoreHTTPSErrors: true })).toEqual([thrice('nobody')]);
});

test('page.request does not hang up on a site whose handshake is quicker than it is', async () => {
  // The site has a thread of its own, so that it can answer while this one is busy.
  const main = `const { parentPort, workerData } = require('node:worker_threads');
    const server = require('node:https').createServer(workerData, (_request, response) => response.end('.'));
    server.listen(0, '127.0.0.1', () => parentPort.postMessage(server.address().port));`;
  const worker = new Worker(main, { eval: true, workerData: server });
  onTestFinished(() => worker.terminate());
  const host = `127.0.0.1:${(await once(worker, 'message'))[0]}`;
  const egress = { policy: new NetworkPolicy([host]) };
  const agent = agentFor('https:', egress, new AbortController().signal, () => {});
  const { createConnection } = agent;
  agent.createConnection = (options, done) =>
    createConnection(options, (...result) => {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
      done(...result);
    });
  const [response] = await once(https.get(`https://${host}`, { agent, rejectUnauthorized: false }), 'response');
  expect(await text(response)).toBe('.');
});

test('a step that a certificate stops after a click names the setting', async () => {
  const intranet = await tlsSite(server);
  const portal = await site({ '/': `<a href="${intranet.url}">Intranet</a>` });
  const run = async ({ page, args }) => {
    await page.goto(args.site);
    await Promise.all([page.waitForEvent('requestfailed'), page.click('a')]);
    throw new Error('The heading is missing.');
  };
  const { error } = await runScript(run, { site: portal, allow: [intranet.host] });
  expect(error.message).toMatch(/^The heading is missing.\nAlso in this step: The certificate of .* in browser\.ca/);
});

test.for([
  [{ KEY: server.key }, 'The key does not belong to the certificate'],
  [{ KEY: 'not-a-key' }, 'Its key must be a private key in PEM form'],
  [{ CA: 'not-a-certificate' }, 'browser.ca must be one or more certificates in PEM form'],
  [{ KEY: { value: client.key, origins: ['https://other.example'] } }, '##KEY## is bound to https://other.example'],
])('a credential that cannot be used names its cause: %#', async ([change, cause]) => {
  const portal = await tlsSite(server);
  const browser = { ca: '##CA##', clientCertificates: [{ origin: portal.url, cert: client.cert, key: '##KEY##' }] };
  const { error } = await runExec(({ site }) => Http.get(site), {
    site: portal,
    workflow: { browser },
    node: { props: { site: '${variables.site}' } },
    credentials: { CA: company.cert, KEY: client.key, ...change },
  });
  expect([error.message, portal.hits]).toEqual([expect.stringContaining(cause), []]);
});
