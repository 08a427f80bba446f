import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { runScript, runWorkflow, valueOf } from '../support/engine.ts';
import { tempFolder } from '../support/folders.ts';
import { attachment, redirect, site } from '../support/site.ts';
import { to } from '../support/workflows.ts';

const canaryFile = () => `${tempFolder({ 'canary.html': 'CANARY' })}/canary.html`;

test('a script has no process, fetch or import(), and no way back to the host', async () => {
  const source = `async () => [
    typeof process, typeof fetch, typeof __connect, typeof global,
    require.constructor('return typeof process')(),
    await import('node:fs').then(() => 'imported', () => 'refused'),
  ]`;
  expect(await valueOf(source)).toEqual(['undefined', 'undefined', 'undefined', 'undefined', 'undefined', 'refused']);
});

test("each script gets a fresh isolate, and the last one's routes and bindings are gone", async () => {
  const leaves = async (page) => {
    globalThis.left = Object.prototype.polluted = 1;
    delete Object.prototype.polluted;
    Array.prototype.extra = 1;
    await page.route('**/*', (route) => route.abort());
    await page.addInitScript('window.injected = 1');
  };
  const looks = async (page) => {
    await page.goto(dictionary.site);
    return [typeof left, typeof [].extra, await page.evaluate('typeof injected')];
  };
  const record = await runWorkflow(
    { nodes: { leaves: { run: leaves, transitions: to('looks') }, looks: { run: looks } } },
    { site: await site() },
  );
  expect(record.variables.script_output).toEqual(['undefined', 'undefined', 'undefined']);
});

describe('require', () => {
  test('gives files inside shared/, each once', async () => {
    const files = {
      'shared/lib/index.js': "exports.data = require('./data'); exports.where = [__filename, __dirname];",
      'shared/lib/data.json': '\uFEFF{ "näme": 1 }\r\n',
    };
    const run = async () => [
      require('../lib'),
      require('/home/agent/shared/lib/index.js') === require('../lib'),
      require('system/cookies').all(),
    ];
    expect(await valueOf(run, { files, request: { cookies: { a: 'b' } } })).toEqual([
      { data: { näme: 1 }, where: ['/home/agent/shared/lib/index.js', '/home/agent/shared/lib'] },
      true,
      { a: 'b' },
    ]);
  });

  test('refuses all else, and lists what there is', async () => {
    const run = async ({ args }) => {
      require('fs').writeFileSync('workspace/made.js', '');
      return [
        'child_process',
        'node:os',
        'playwright-core',
        'constructor',
        '../../workspace/made.js',
        '../../workflow.yaml',
        args.canary,
      ].map((name) => {
        try {
          return require(name);
        } catch (error) {
          return error.message;
        }
      });
    };
    expect(await valueOf(run, { inputs: { canary: canaryFile() } })).toEqual(
      Array(7).fill(expect.stringContaining('can require asteroid, stepwright, @playwright/test, fs,')),
    );
  });
});

describe('the guard', () => {
  test('refuses every spelling of a URL that is not the web', async () => {
    const file = canaryFile();
    const urls = [
      `file://${file}`,
      ` FILE:${file}`,
      `fi\tle://${file}`,
      `view-source:file://${file}`,
      file,
      'chrome://version',
      'javascript:1',
      'about:version',
      'ftp://127.0.0.1/',
    ];
    const run = async ({ page, args }) => {
      const attempts = args.urls.flatMap((url) => [page.goto(url), page.request.get(url)]);
      return Promise.all(
        attempts.map((attempt) =>
          attempt.then(
            () => 'loaded',
            (error) => error.message,
          ),
        ),
      );
    };
    expect(await valueOf(run, { ownChromium: true, inputs: { urls } })).toEqual(
      Array(18).fill(expect.stringContaining('A script can use http, https')),
    );
  });

  test('leaves a page no way to a file either', async () => {
    const url = pathToFileURL(canaryFile()).href;
    const run = async ({ page, args: { url, site } }) => {
      await page.route('**/routed', (route) => route.continue({ url }).catch(() => route.abort()));
      const attempts = [
        () => page.evaluate((url) => void (location.href = url), url),
        () => page.evaluate((url) => void open(url), url),
        () => page.setContent(`<iframe src="${url}"></iframe>`),
        () => page.setContent(`<a href="${url}">Go</a>`).then(() => page.click('a', { modifiers: ['Control'] })),
        () => page.goto(`${site}/redirect`),
        () => page.goto(`${site}/routed`, { timeout: 1000 }),
      ];
      const seen = [];
      for (const attempt of attempts) {
        await attempt().catch(() => undefined);
        await page.waitForTimeout(200);
        const frames = page
          .context()
          .pages()
          .flatMap((tab) => tab.frames())
          .filter((frame) => frame.url());
        seen.push(...(await Promise.all(frames.map((frame) => frame.content().catch(() => '')))));
      }
      return seen;
    };
    const seen = await valueOf(run, {
      ownChromium: true,
      inputs: { url },
      site: await site({ '/redirect': redirect(url) }),
    });
    expect(seen.length).toBeGreaterThan(5);
    expect(seen.join()).not.toContain('CANARY');
  });

  test('refuses other contexts, launching, CDP and the tools', async () => {
    const run = async ({ page }) => {
      const [context, browser] = [page.context(), page.context().browser()];
      const attempts = [
        browser.newContext(),
        browser.newPage(),
        browser.newBrowserCDPSession(),
        browser.browserType().launch(),
        context.newCDPSession(page),
        context.tracing.start(),
        page.coverage.startJSCoverage(),
        context.close(),
      ];
      return Promise.all(
        attempts.map((attempt) =>
          attempt.then(
            () => 'allowed',
            (error) => error.message,
          ),
        ),
      );
    };
    expect(await valueOf(run, { ownChromium: true })).toEqual(
      Array(8).fill(expect.stringContaining('is not available in scripts')),
    );
  });

  test('refuses host paths in calls made by hand, and shows none', async () => {
    const [canary, target] = [canaryFile(), `${tempFolder()}/written`];
    const run = async ({ page, args }) => {
      await page.goto(args.site);
      const [{ _artifact }] = await Promise.all([page.waitForEvent('download'), page.click('a')]);
      const routed = new Promise((resolve) => page.route('**/routed', resolve));
      await page.evaluate(() => void setTimeout(() => fetch('/routed'), 100));
      const route = await routed;
      const attempts = [
        page.mainFrame()._channel.setInputFiles({ selector: 'input', localPaths: [args.canary] }),
        page.mainFrame()._channel.setInputFiles({ selector: 'input', localDirectory: '/' }),
        page.mainFrame()._channel.drop({ selector: 'input', localPaths: [args.canary] }),
        _artifact._channel.saveAs({ path: args.target }),
        page._connection.sendMessageToServer(route, 'redirectNavigationRequest', { url: `file://${args.canary}` }, {}),
        page._connection.sendMessageToServer(page, '_dispose', {}, {}),
      ];
      const refusals = await Promise.all(
        attempts.map((attempt) =>
          attempt.then(
            () => 'allowed',
            (error) => error.message,
          ),
        ),
      );
      return {
        refusals,
        told: JSON.stringify([...page._connection._objects.values()].map((object) => object._initializer)),
      };
    };
    const portal = await site({ '/': '<a href="/file">Get</a><input type="file">', '/file': attachment('a.txt', 'A') });
    const { refusals, told } = await valueOf(run, { ownChromium: true, site: portal, inputs: { canary, target } });
    expect(refusals).toEqual(Array(6).fill(expect.stringContaining('not available in scripts')));
    expect(told).not.toMatch(/socks|"\/\w/);
    expect(fs.existsSync(target)).toBe(false);
  });

  test.each([
    '{ guid: 5 }',
    "{ id: 'a', guid: '', method: 'initialize', params: 7 }",
    "{ guid: page._guid, method: 'close' }",
  ])('ends a script that sends %s', async (message) => {
    const record = await runScript(
      `module.exports = async ({ page }) => { page._connection.onmessage(${message}); await page.title(); };`,
    );
    expect(record).toMatchObject({ reason: 'script_failed', error: { name: 'SandboxError' } });
  });
});
