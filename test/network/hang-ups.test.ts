import { expect, test } from 'vitest';
import { TlsRecords } from '../../shared/network/tls-records.ts';
import { TestClock } from '../support/clock.ts';
import { runScript, runWorkflow } from '../support/engine.ts';
import { paying, protocols, rudeSite, waysToTrust } from '../support/rude-site.ts';
import { site } from '../support/site.ts';
import { inARow } from '../support/workflows.ts';

const trusting = test.for(Object.entries(waysToTrust));

trusting(
  'under %s, a submit leaves once however the site hangs up, and its outcome is unknown',
  async ([, browser]) => {
    const ways = [['reset'], ['end'], ['close', 'end'], ['close', 'frames']];
    const sites = await Promise.all(protocols.map((name) => rudeSite(name, { hangUpOn: (id) => id.split('_')[0] })));
    const payments = sites.flatMap(({ url }, n) =>
      ways[n].map((way, m) => ({ id: `${way}_${n}`, url, button: (n + m) % 2 ? 'form' : 'fetch' })),
    );
    const { steps } = await runWorkflow({ ...paying(payments), browser }, { allow: sites.map(({ host }) => host) });
    expect(sites.flatMap(({ paid }) => paid)).toEqual(payments.map(({ id }) => id));
    expect(steps.slice(0, -1).map(({ error }) => error?.name)).toEqual(payments.map(() => 'OutcomeUnknown'));
  },
);

test('in an idempotent step, the browser may send a submit again', async () => {
  const portal = await rudeSite('http', { hangUpOn: () => portal.paid.length === 1 && 'close' });
  const workflow = paying([{ id: 'a', url: portal.url, button: 'fetch' }], { idempotent: true });
  const { steps } = await runWorkflow(workflow, { site: portal });
  expect([steps[0].error?.name, portal.paid]).toEqual([undefined, ['a', 'a']]);
});

trusting('under %s, a submit avoids an idle connection, but a WebSocket stays open', async ([, browser]) => {
  const clock = new TestClock();
  const sites = await Promise.all(['http', 'TLS 1.3'].map((name) => rudeSite(name)));
  const skips = await site({ '/': () => clock.skip(1000).then(() => 'Skipped') });
  const run = async ({ page, args }) => {
    for (const url of args.urls) {
      await page.goto(`${url}/?a`);
      await page.evaluate(() => new Promise((go) => ((window.ws = new WebSocket('/')).onopen = go)));
      await page.request.get(args.site);
      await page.evaluate(
        () => new Promise((onmessage, onclose) => Object.assign(ws, { onmessage, onclose }).send('a')),
      );
      await page.click('#fetch');
      await page.getByText('Paid').waitFor();
    }
  };
  const [urls, allow] = [sites.map(({ url }) => url), sites.map(({ host }) => host)];
  expect((await runScript(run, { site: skips, inputs: { urls }, allow, clock, workflow: { browser } })).ok).toBe(true);
  for (const { paid, ports } of sites) expect([paid, ports.indexOf(ports.at(-1))]).toEqual([['a'], ports.length - 1]);
});

test('a GET is still sent again, a reply may end with its connection, and a late loss is a warning', async () => {
  const [clock, late] = [new TestClock(), Promise.withResolvers()];
  const portal = await site({
    '/read': (_request, response) => (portal.hits('/read').length === 1 ? void response.destroy() : 'Read'),
    '/old': (_request, response) => void response.socket.end('HTTP/1.0 200 OK\r\n\r\nWhole'),
    '/late': (_request, response) => void late.promise.then(() => response.destroy()),
    '/now': () => (late.resolve(), 'Done'),
  });
  const nodes = inARow({
    first: {
      run: async ({ page }) => {
        await page.goto(dictionary.site);
        const texts = await page.evaluate(async () => {
          const read = await (await fetch('/read')).text();
          window.late = fetch('/late', { method: 'POST' }).catch(() => {});
          return [read, await (await fetch('/old', { method: 'POST' })).text()];
        });
        return { texts };
      },
    },
    second: { run: ({ page }) => page.evaluate(() => fetch('/now').then(() => window.late)) },
  });
  const { ok, variables, events } = await runWorkflow({ nodes }, { site: portal, clock });
  expect([ok, variables.texts, portal.hits('/late').length]).toEqual([true, ['Read', 'Whole'], 1]);
  expect(events).toContainEqual(
    expect.objectContaining({ type: 'browser.warning', node: 'first', text: expect.stringContaining('/late got no') }),
  );
});

test('TLS records are found wherever the chunks end', () => {
  const bytes = Buffer.from([23, 3, 3, 0, 2, 9, 9, 21, 3, 3, 0, 1, 9]);
  for (let cut = 1; cut < bytes.length; cut++) {
    const records = new TlsRecords();
    const found = [...records.read(bytes.subarray(0, cut)), ...records.read(bytes.subarray(cut))];
    expect(found).toMatchObject([
      { type: 23, length: 2 },
      { type: 21, length: 1 },
    ]);
  }
});
