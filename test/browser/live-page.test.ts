import fs from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { unpackChromium } from '../../shared/browser/providers/unpack.ts';
import { limits, MB } from '../../shared/core/limits.ts';
import { runScript, runWorkflow, valueOf } from '../support/engine.ts';
import { tempFolder } from '../support/folders.ts';
import { attachment, endless, site } from '../support/site.ts';
import { isRemoteSoak, to } from '../support/workflows.ts';

const twoSteps = (first, second, options = {}) =>
  runWorkflow({ nodes: { first: { run: first, transitions: to('second') }, second: { run: second } } }, options);
const moves = ({ events }) => events.filter(({ type }) => type === 'browser.moved').length;

describe('the next node', () => {
  test('gets typed text, page memory and tabs', async () => {
    const record = await twoSteps(
      async (page) => {
        await page.setContent('<input>');
        await page.fill('input', 'typed');
        await page.evaluate(() => (window.memory = 1));
        await page.context().newPage();
      },
      async (page) => [await page.inputValue('input'), await page.evaluate('memory'), page.context().pages().length],
    );
    expect(record.variables.script_output).toEqual(['typed', 1, 2]);
  });

  test('gets the newest tab if its page was closed, or else a new one', async () => {
    const opensTwo = async (page) => {
      for (const title of ['older', 'newest'])
        await (await page.context().newPage()).setContent(`<title>${title}</title>`);
      await page.close();
    };
    expect((await twoSteps(opensTwo, (page) => page.title())).variables.script_output).toBe('newest');
    expect(
      (
        await twoSteps(
          (page) => page.close(),
          (page) => page.url(),
        )
      ).variables.script_output,
    ).toBe('about:blank');
  });
});

describe.skipIf(isRemoteSoak)('a move', () => {
  test('keeps cookies, storage, the viewport and the page, and loses page memory', async () => {
    const record = await twoSteps(
      async (page) => {
        await page.goto(`${dictionary.site}/page#part`);
        await page.setViewportSize({ width: 500, height: 400 });
        await page.evaluate(async () => {
          [document.cookie, localStorage.a, sessionStorage.b, window.memory] = ['c=1', 'local', 'session', 1];
          const request = indexedDB.open('db');
          request.onupgradeneeded = () => request.result.createObjectStore('s').put('indexed', 'k');
          await new Promise((resolve) => (request.onsuccess = resolve));
        });
      },
      (page) =>
        page.evaluate(async () => {
          const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
          const indexed = await result((await result(indexedDB.open('db'))).transaction('s').objectStore('s').get('k'));
          return [
            location.pathname + location.hash,
            innerWidth,
            document.cookie,
            localStorage.a,
            sessionStorage.b,
            indexed,
            typeof memory,
          ];
        }),
      {
        site: await site({
          '/page':
            '<select><option>a<option>b</select><input type="range"><input type="color"><textarea>\nx</textarea>',
        }),
        moveBrowser: true,
      },
    );
    expect(record.variables.script_output).toEqual([
      '/page#part',
      500,
      'c=1',
      'local',
      'session',
      'indexed',
      'undefined',
    ]);
    expect(moves(record)).toBe(1);
  });

  test.each(['post', 'get'])('brings back the result of a %s form, twice, without sending it again', async (method) => {
    const portal = await site({
      '/': `<form method="${method}" action="/submit"><input type="hidden" name="claim" value="1"><button>Go</button></form>`,
      '/submit': (_request, response) =>
        response
          .setHeader('content-type', 'text/html; charset=windows-1252')
          .end(Buffer.from('<h1>Gebühr</h1><script src="/app.js"></script>', 'latin1')),
      '/app.js': 'document.title = "ran"',
    });
    const submit = async (page) => {
      await page.goto(dictionary.site);
      await page.click('button');
      await page.waitForURL('**/submit*');
    };
    const read = async (page) => [new URL(page.url()).pathname, await page.innerText('h1'), await page.title()];
    const nodes = {
      submit: { run: submit, transitions: to('read') },
      read: { run: read, transitions: to('again') },
      again: { run: read },
    };
    const record = await runWorkflow({ nodes }, { site: portal, moveBrowser: true });
    expect([record.variables.script_output, moves(record), portal.hits('/submit').length]).toEqual([
      ['/submit', 'Gebühr', 'ran'],
      2,
      1,
    ]);
  });

  test.each([
    ['text', "await page.fill('#text', 'x')"],
    ['text that a framework has made the default', "await page.fill('#controlled', 'x')"],
    ['a tick', "await page.check('#tick')"],
    ['a choice', "await page.selectOption('select', 'b')"],
    ['rich text', "await page.fill('#rich', 'x')"],
    ['text in a frame', "await page.frameLocator('iframe').locator('input').fill('x')"],
    ['a tab', 'await page.context().newPage()'],
  ])('waits while it would lose %s', async (_what, action) => {
    const form = `<input id="text"><input id="controlled" oninput="this.defaultValue = this.value"><input id="tick" type="checkbox">
      <select><option>a<option>b</select><p id="rich" contenteditable>.</p><iframe srcdoc="<input>"></iframe>`;
    const first = `module.exports = async (page) => { await page.goto(dictionary.site); ${action}; };`;
    const record = await twoSteps(first, async () => undefined, { site: await site({ '/': form }), moveBrowser: true });
    expect([record.ok, moves(record)]).toEqual([true, 0]);
  });
});

describe('downloads', () => {
  test('all land in downloads/, under harmless and distinct names', async () => {
    const portal = await site({
      '/': '<a href="/a">A</a><a href="/b">B</a>',
      '/a': attachment('report.csv', 'A'),
      '/b': attachment('../../escape.txt', 'B'),
    });
    const run = async ({ page, args }) => {
      await page.goto(args.site);
      const paths = [];
      for (const link of ['A', 'A'])
        paths.push(await (await Promise.all([page.waitForEvent('download'), page.getByText(link).click()]))[0].path());
      await page.getByText('B').click();
      return paths;
    };
    const record = await runScript(run, { site: portal });
    expect(record.variables.script_output).toEqual([
      '/home/agent/downloads/report.csv',
      '/home/agent/downloads/report (1).csv',
    ]);
    expect(record.files.map(({ path }) => path)).toEqual([
      expect.stringMatching(/^[^/]*escape\.txt$/),
      'report (1).csv',
      'report.csv',
    ]);
    expect(String(await record.download('report (1).csv'))).toBe('A');
  });

  test('an endless one is stopped at the quota, and fails the step', async () => {
    const usual = { ...limits.folderBytes };
    Object.assign(limits.folderBytes, { downloads: 20 * MB });
    onTestFinished(() => void Object.assign(limits.folderBytes, usual));
    const run = async ({ page, args }) =>
      void (await Promise.all([page.waitForEvent('download'), page.goto(args.site).catch(() => undefined)]));
    expect(await runScript(run, { site: await site({ '/': endless }) })).toMatchObject({
      files: [],
      error: { message: expect.stringContaining('ENOSPC') },
    });
  });
});

test("web security is on, and text is drawn in the package's font", async () => {
  const other = await site({ '/': 'Private' });
  const run = async ({ page, args }) => {
    await page.goto(args.site);
    const crossOrigin = await page.evaluate(
      (url) =>
        fetch(url).then(
          () => 'read',
          () => 'blocked',
        ),
      args.other,
    );
    const blank = await page.screenshot();
    await page.setContent('Words');
    return [crossOrigin, blank.equals(await page.screenshot())];
  };
  expect(
    await valueOf(run, { ownChromium: true, site: await site(), allow: [other.host], inputs: { other: other.url } }),
  ).toEqual(['blocked', false]);
});

test('a trace lands in downloads/', async () => {
  const record = await runScript(({ page }) => page.setContent('Traced'), { browser: { trace: true } });
  expect((await record.download('trace.zip')).toString('latin1', 0, 2)).toBe('PK');
});

test.skipIf(isRemoteSoak)('a browser that cannot start fails the run, with the remedy', async () => {
  const record = await runScript(() => undefined, { browser: { executable: `${tempFolder()}/none` } });
  expect(record).toMatchObject({
    status: 'failed',
    reason: 'internal',
    error: { message: expect.stringContaining('STEPWRIGHT_CHROMIUM') },
  });
});

test('two unpackings at once leave one whole Chromium', async () => {
  const cache = tempFolder();
  // Callers in one process share an unpacking. Another spelling of the folder races it, as another process would.
  const [unpacking, racing] = [unpackChromium(cache), unpackChromium(`${cache}/`)];
  expect(unpackChromium(cache)).toBe(unpacking);
  const [first, second] = await Promise.all([unpacking, racing]);
  expect([second, fs.readdirSync(cache).length]).toEqual([first, 1]);
  expect(fs.readdirSync(first)).toEqual(expect.arrayContaining(['chromium', 'lib', 'fonts']));
});
