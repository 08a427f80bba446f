// Our proxy and our disk are out of a remote browser's reach, so the policy, single sending and files go over the protocol.
import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { paying, rudeSite } from '../../support/rude-site.ts';
import { attachment, redirect, site } from '../../support/site.ts';
import { inARow } from '../../support/workflows.ts';
import { openOffice, textsOf } from './office.ts';

const { home } = await openOffice();

test('the policy stops a page, a redirect, a frame, a tab, a worker and a route, and says why', async () => {
  const inside = await site();
  const script = (text) => (_request, response) => response.setHeader('content-type', 'text/javascript').end(text);
  const trying = `fetch('${inside.url}', { mode: 'no-cors' }).then(Boolean, () => false)`;
  const portal = await site({
    '/away': redirect(inside.url),
    '/frame': `<iframe src="${inside.url}"></iframe><img src="${inside.url}/a.png">`,
    '/worker.js': script(`${trying}.then(postMessage)`),
    '/shared.js': script(`onconnect = ({ ports }) => ${trying}.then((has) => ports[0].postMessage(has))`),
  });
  const run = async ({ page }) => {
    const { site, inside } = dictionary;
    await page.goto(`${site}/frame`);
    const workers = await page.evaluate(() => {
      const ports = [new Worker('/worker.js'), new SharedWorker('/shared.js').port];
      return Promise.all(ports.map((port) => new Promise((resolve) => (port.onmessage = ({ data }) => resolve(data)))));
    });
    await Promise.all([page.context().waitForEvent('requestfailed'), page.evaluate((url) => void open(url), inside)]);
    await page.context().route('**/routed', (route) => route.continue({ url: inside }));
    const errors = [];
    for (const url of [inside, `${site}/away`, `${site}/routed`])
      await (await page.context().newPage()).goto(url).catch((error) => errors.push(error.message));
    return { workers, errors };
  };
  const record = await (await home([portal])).run({ nodes: { main: { run } } }, { inputs: { inside: inside.url } });
  const refusal = expect.stringMatching(new RegExp(`ERR_BLOCKED_BY_CLIENT at [^]*policy refuses ${inside.host}`));
  expect([record.error, record.variables]).toMatchObject([
    null,
    { workers: [false, false], errors: [refusal, refusal, refusal] },
  ]);
  expect([inside.requests, textsOf(record, 'browser.refused').length]).toEqual([[], 1]);
});

test('over HTTP/1 a submit with no reply is sent once, and over HTTP/2 the run warns that it may not have been', async () => {
  const once = (seen = new Set()) => ({
    hangUpOn: (id) => (id !== 'fine' && !seen.has(id) && seen.add(id) ? 'close' : undefined),
  });
  const sites = await Promise.all(['http', 'TLS 1.3', 'HTTP/2'].map((protocol) => rudeSite(protocol, once())));
  const payments = [
    { id: 'form', url: sites[0].url, button: 'form' },
    { id: 'fetch', url: sites[1].url, button: 'fetch' },
    { id: 'fine', url: sites[2].url, button: 'form' },
    { id: 'twice', url: sites[2].url, button: 'form' },
  ];
  const record = await (await home(sites)).run({ ...paying(payments), browser: { ignoreHTTPSErrors: true } });
  expect(sites.map(({ paid }) => paid)).toEqual([['form'], ['fetch'], ['fine', 'twice', 'twice']]);
  expect(record.steps.slice(0, 2).map(({ error }) => error.name)).toEqual(['OutcomeUnknown', 'OutcomeUnknown']);
  expect(record.events.filter(({ type }) => type === 'browser.warning')).toMatchObject([
    { node: 'twice', text: expect.stringContaining(`POST ${sites[2].url}/pay was answered on a new connection`) },
  ]);
});

test('each kind of download and upload comes whole, and is requested once', async () => {
  const large = randomBytes(2_500_000);
  const typed = (headers, body) => (_request, response) => {
    response.removeHeader('content-type');
    response.setHeaders(new Map(Object.entries(headers))).end(body);
  };
  const portal = await site({
    '/': `<a href="/large">1</a> <a href="/page" download="page.html">2</a> <a href="data:,a%20b" download="data.txt">3</a>
      <a href="/plain.csv#part">4</a> <a href="/zipped">5</a> <form method="post" action="/posted"><button>6</button></form>
      <button onclick="const a = Object.assign(document.createElement('a'), { download: 'blob.txt' });
        a.href = window.URL.createObjectURL(new Blob(['Grüße'])); a.click(); window.URL.revokeObjectURL(a.href)">7</button>
      <form method="post" action="/sent" enctype="multipart/form-data">
        <input type="file" name="one"><input type="file" name="many" webkitdirectory><button>Send</button></form>`,
    '/large': attachment('large.bin', large),
    '/page': '<p>A page',
    '/plain.csv': typed({ 'content-type': 'text/csv' }, 'a,b'),
    '/zipped': typed(
      { 'content-encoding': 'gzip', 'content-disposition': "attachment; filename*=UTF-8''z%C3%B6e.txt" },
      gzipSync('Unzipped'),
    ),
    '/posted': attachment('posted.txt', 'Posted'),
    '/sent': typed({}, `<html><h1>Thanks</h1>${' '.repeat(2000)}<p>The end`),
  });
  const download = async ({ page }) => {
    await page.goto(dictionary.site);
    for (const name of '1234567')
      await (await Promise.all([page.waitForEvent('download'), page.getByText(name).click()]))[0].path();
  };
  const upload = async ({ page }) => {
    await page.setInputFiles('[name=one]', '/home/agent/downloads/large.bin');
    await page.setInputFiles('[name=many]', '/home/agent/uploads');
    await page.getByText('Send').click();
    return { last: await page.innerText('p') };
  };
  const nodes = inARow({ download: { run: download }, upload: { run: upload } });
  const record = await (await home([portal])).run({ nodes }, { uploads: { 'scan.txt': 'A scan' } });
  expect([record.error, record.variables.last]).toEqual([null, 'The end']);
  const texts = {
    'page.html': '<p>A page',
    'data.txt': 'a b',
    'plain.csv': 'a,b',
    'zöe.txt': 'Unzipped',
    'posted.txt': 'Posted',
    'blob.txt': 'Grüße',
  };
  for (const [name, text] of Object.entries(texts)) expect(String(await record.download(name)), name).toBe(text);
  expect(textsOf(record, 'browser.warning')).toEqual([expect.stringContaining('no size for "zöe.txt"')]);
  expect(new Set(portal.requests.map(({ path }) => path)).size).toBe(portal.requests.length);

  const [{ bytes, headers }] = portal.hits('/sent');
  const sent = await new Response(bytes, { headers }).formData();
  expect(large.equals(await sent.get('one').bytes())).toBe(true);
  expect([sent.get('many').name, await sent.get('many').text()]).toEqual(['uploads/scan.txt', 'A scan']);
});
