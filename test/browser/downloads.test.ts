import { expect, onTestFinished, test } from 'vitest';
import { limits } from '../../shared/core/limits.ts';
import { runScript, runWorkflow } from '../support/engine.ts';
import { site } from '../support/site.ts';

test('a download that does not fit fails its own step and not the next, and a broken one is a warning', async () => {
  const usual = { ...limits.folderBytes };
  Object.assign(limits.folderBytes, { downloads: 1000 });
  onTestFinished(() => void Object.assign(limits.folderBytes, usual));
  const portal = await site({
    '/': '<a href="/big">Big</a> <a id="cut" href="/cut">Cut</a>',
    '/big': (_request, response) =>
      response.setHeader('content-disposition', 'attachment; filename=big.csv').end('x'.repeat(2000)),
    '/cut': (_request, response) => {
      response.writeHead(200, { 'content-length': 900, 'content-disposition': 'attachment; filename=cut.csv' });
      response.write('x'.repeat(500), () => response.socket.end());
    },
  });
  const download = async (page) => {
    await page.goto(dictionary.site);
    await (await Promise.all([page.waitForEvent('download'), page.click('a')]))[0].path();
  };
  const nodes = {
    download: { run: download, onScriptFailure: 'error', error: 'after' },
    after: { run: async (page) => void (await Promise.all([page.waitForEvent('download'), page.click('#cut')])) },
  };
  const record = await runWorkflow({ captureFailures: false, nodes }, { site: portal });
  expect(record.steps.map(({ error }) => error?.message)).toEqual([expect.stringContaining('ENOSPC'), undefined]);
  expect([record.status, record.files]).toEqual(['completed', []]);
  expect(record.events.filter(({ type }) => type === 'browser.warning')).toMatchObject([
    { node: 'download', text: expect.stringContaining('"big.csv" could not be saved') },
    { node: 'after', text: expect.stringContaining('"cut.csv" did not finish') },
  ]);
});

test('a PDF that is opened in a tab or a frame is downloaded, and is requested once', async () => {
  const inline = (disposition) => (_request, response) =>
    response.writeHead(200, { 'content-type': 'application/pdf', ...disposition }).end('%PDF-1.4\n%%EOF\n');
  const portal = await site({
    '/': `<a href="/link.pdf">Link</a> <button onclick="window.open('/tab.pdf')">Tab</button>
      <iframe name="viewer"></iframe><form method="post" action="/print" target="viewer"><button>Frame</button></form>
      <button onclick="viewer.location = window.URL.createObjectURL(new Blob(['%PDF-1.4'], { type: 'application/pdf' }))">Blob</button>`,
    '/link.pdf': inline(),
    '/tab.pdf': inline({ 'content-disposition': 'inline' }),
    '/print': inline({ 'content-disposition': 'inline; filename="frame.pdf"' }),
  });
  const run = async ({ page, args }) => {
    await page.goto(args.site);
    for (const name of ['Link', 'Tab', 'Frame', 'Blob']) {
      const [download] = await Promise.all([page.waitForEvent('download'), page.getByText(name).click()]);
      await download.path();
    }
  };
  const { error, files } = await runScript(run, { site: portal });
  const names = files.map(({ path }) => path.replace(/[\da-f-]{36}/, 'blob')).sort();
  expect([error, names]).toEqual([null, ['blob', 'frame', 'link', 'tab'].map((name) => `${name}.pdf`)]);
  expect(['/link.pdf', '/tab.pdf', '/print'].map((path) => portal.hits(path).length)).toEqual([1, 1, 1]);
});
