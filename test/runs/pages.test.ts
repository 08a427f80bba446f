import { expect, onTestFinished, test, vi } from 'vitest';
import { call, click, fill, navigate, take } from '../sites/model/model.ts';
import { runWorkflow } from '../support/engine.ts';
import { runWithModel } from '../support/model.ts';
import { attachment, site } from '../support/site.ts';
import { inARow, isRemoteSoak } from '../support/workflows.ts';

const warnings = ({ events }) => events.filter(({ type }) => type === 'browser.warning').map(({ text }) => text);

function cut(_request, response) {
  response.writeHead(200, { 'content-length': 90_000, 'content-disposition': 'attachment; filename=cut.csv' });
  response.write('x'.repeat(5000), () => response.socket.end());
}

test('the model is told how each download ended, and under which name, even if it begins late', async () => {
  const isDue = Promise.withResolvers();
  const portal = await site({
    '/': `<a href="/cut">Cut</a> <a href="/jan">January</a> <a href="/feb">February</a>
      <script>new EventSource('/due').onmessage = () => (location = '/late')</script>`,
    '/cut': cut,
    '/jan': attachment('export.csv', 'total,111'),
    '/feb': attachment('export.csv', 'total,222'),
    '/late': attachment('late.csv', 'a,b'),
    '/due': (_request, response) => {
      response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
      void isDue.promise.then(() => response.write('data: now\n\n'));
    },
  });
  const waitForIt = ({ results }) => {
    isDue.resolve();
    return results.at(-1).includes('late.csv was saved') ? take() : call('wait', { seconds: 0.3 });
  };
  // A navigation would end the event stream, so the page is opened again before the late download.
  const replies = [
    navigate(portal.url),
    [click('link "Cut"'), take()],
    [click('link "January"'), click('link "February"')],
    ({ results }) => [
      call('read_file', { path: `downloads/${/The file (.*) was saved/.exec(results.at(-1))[1]}` }),
      navigate(portal.url),
    ],
    ...Array(25).fill(waitForIt),
  ];
  const record = await runWithModel(replies, { nodes: { main: { instructions: 'Download.' } } }, { site: portal });

  const [, broken, ending, , , february] = record.turns.at(-1).results;
  expect(broken).toContain('"cut.csv" did not finish');
  expect(warnings(record)).toEqual([expect.stringContaining('"cut.csv" did not finish')]);
  expect(broken).not.toContain('was saved');
  expect([ending, february]).toEqual([expect.stringContaining('Not done'), 'total,222']);
  expect(record.actions.filter(({ tool }) => tool === 'click').map(({ downloads }) => downloads)).toEqual([
    [],
    ['export.csv'],
    ['export (1).csv'],
  ]);
  expect([record.status, record.files.map(({ path }) => path)]).toEqual([
    'completed',
    ['export (1).csv', 'export.csv', 'late.csv'],
  ]);
});

test("a move keeps a form's encoding, what a script has set, and the sessionStorage of a site that the tab has left", async () => {
  const portal = await site({ '/save': '<script>location = "/token/" + sessionStorage.token</script>' });
  const form = `<form method=post action="${portal.url}/save"><input name=who><button>Grüße</button></form>`;
  const signOn = await site({
    '/': (_request, response) =>
      response.setHeader('content-type', 'text/html; charset=windows-1252').end(Buffer.from(form, 'latin1')),
  });
  const leave = async (page) => {
    await page.goto(dictionary.site);
    await page.evaluate(() => (sessionStorage.token = 'kept'));
    await page.context().setExtraHTTPHeaders({ 'x-tenant': 'north' });
    await page.setExtraHTTPHeaders({ 'x-desk': '7' });
    await page.emulateMedia({ media: 'print' });
    await page.context().grantPermissions(['geolocation']);
    await page.context().setGeolocation({ latitude: 52, longitude: 13 });
    await page.goto(`${dictionary.signOn}/?case=1`);
  };
  const comeBack = async (page) => {
    const found = await page.evaluate(async () => {
      const position = await new Promise((resolve, reject) =>
        navigator.geolocation.getCurrentPosition(resolve, reject),
      );
      return [history.length, matchMedia('print').matches, position.coords.latitude];
    });
    await page.fill('input', 'Müller');
    await page.getByText('Grüße').click();
    await page.waitForURL('**/token/*');
    return found;
  };
  const record = await runWorkflow(
    { nodes: inARow({ leave: { run: leave }, comeBack: { run: comeBack } }) },
    { site: portal, allow: [signOn.host], inputs: { signOn: signOn.url }, moveBrowser: true },
  );
  expect(record.events.filter(({ type }) => type.startsWith('browser.')).map(({ type }) => type)).toEqual(
    isRemoteSoak ? ['browser.opened', 'browser.attached'] : ['browser.moved'],
  );
  expect([record.variables.script_output, signOn.requests.length]).toEqual([[isRemoteSoak ? 3 : 2, true, 52], 1]);
  expect(portal.requests.map(({ path }) => path)).toEqual(['/', '/save', '/token/kept']);
  const [{ body, headers }] = portal.hits('/save');
  expect([String(body), headers['x-tenant'], headers['x-desk']]).toEqual(['who=M%FCller', 'north', '7']);
});

test("a failure's screenshot covers what the model's does, and its snapshot hides the same", async () => {
  const portal = await site({
    '/': '<p>Hello</p><p>first-secret</p><label>Code <input oninput="value = [...value].reverse().join(`-`)"></label>',
  });
  const replies = [
    navigate(portal.url),
    fill('Code', '##CODE##'),
    call('screenshot'),
    call('give_up', { reason: 'Stuck' }),
  ];
  const record = await runWithModel(
    replies,
    { captureFailures: true, nodes: { main: { instructions: 'Enter ##CODE##.' } } },
    { site: portal, credentials: { CODE: 'first-secret' } },
  );
  // The field garbles the code, which the model is told in words that must not show it.
  expect(record.turns[2].text).not.toContain('t-e-r-c-e-s');
  const { png } = record.turns[3].parts.find((part) => part.png);
  expect((await record.download(record.error.screenshot)).toString('base64')).toBe(png);
  const snapshot = String(await record.download(record.error.snapshot));
  expect(snapshot).toContain('##CODE##');
  expect(snapshot).toContain('[hidden]');
  expect(snapshot).not.toContain('t-e-r-c-e-s');
});

test.skipIf(isRemoteSoak)(
  'a page that passes the memory limit fails its step, and between steps it is a lost browser',
  async () => {
    // This lowers the limit for a local run. A stack's runner has its own size.
    vi.stubEnv('AWS_LAMBDA_FUNCTION_MEMORY_SIZE', '500');
    onTestFinished(() => void vi.unstubAllEnvs());
    const [isDue, hasDied] = [Promise.withResolvers(), Promise.withResolvers()];
    const portal = await site({
      '/': `<script>
      const held = [];
      function grow() { while (held.length < 40) held.push(new Uint8Array(50e6).fill(1)); }
      function growLater() { new EventSource('/due').onmessage = grow; }
    </script>`,
      '/due': (_request, response) => {
        response.writeHead(200, { 'content-type': 'text/event-stream' }).on('close', hasDied.resolve);
        void isDue.promise.then(() => response.write('data: now\n\n'));
      },
      '/meanwhile': () => (isDue.resolve(), hasDied.promise.then(() => 'Done')),
    });
    const grow = async (page) => {
      await page.goto(dictionary.site);
      await page.evaluate("document.cookie = 'user=ada'; grow(); for (;;);");
    };
    const growLater = async (page) => {
      await page.goto(dictionary.site);
      await page.evaluate('growLater()');
    };
    const nodes = {
      grow: { run: grow, onScriptFailure: 'error', error: 'growLater' },
      ...inARow({
        growLater: { run: growLater },
        meanwhile: {
          exec: `import Http from 'system/http'; export const exec = () => Http.get('${portal.url}/meanwhile');`,
        },
        last: { run: async (page) => void (await page.title()) },
      }),
    };
    const record = await runWorkflow({ nodes }, { site: portal });
    const passed = expect.stringMatching(/passed its memory limit of .* raise runnerMemoryMb/);
    expect(record.steps[0].error).toMatchObject({ name: 'LimitError', message: passed });
    expect(portal.hits('/').map(({ headers }) => headers.cookie)).toEqual([undefined, 'user=ada']);
    expect([record.reason, warnings(record)]).toEqual(['browser_lost', [passed]]);
  },
);
