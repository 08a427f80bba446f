import { describe, expect, test } from 'vitest';
import { runScript, runWorkflow } from '../support/engine.ts';
import { site } from '../support/site.ts';
import { isRemoteSoak, output, pathOf, taking, to } from '../support/workflows.ts';

const throws = async () => {
  throw new RangeError('No such claim');
};

describe('onScriptFailure', () => {
  test.each([
    [{}, 'cancelled', 'script_failed'],
    [{ error: 'end' }, 'completed', null],
    [{ error: 'end', onScriptFailure: 'cancel' }, 'cancelled', 'script_failed'],
    [{ error: 'end', instructions: 'Try' }, 'failed', 'model_unavailable'],
    [{ error: 'end', instructions: 'Try', onScriptFailure: 'error' }, 'completed', null],
  ])('%j', async (fields, status, reason) => {
    const main = { run: throws, transitions: [{ to: 'end', selector: 'html' }], ...fields };
    const record = await runWorkflow({ captureFailures: false, nodes: { main, end: output } });
    expect(record).toMatchObject({ status, reason });
    expect(record.steps[0]).toMatchObject({
      via: reason ? null : 'error',
      error: { node: 'main', name: 'RangeError', message: 'No such claim' },
    });
  });

  test('the error edge keeps files and the page, loses the dictionary, and sets the variable error', async () => {
    const record = await runWorkflow({
      captureFailures: false,
      nodes: {
        keeps: { run: async () => void (dictionary.kept = true), transitions: to('fails') },
        fails: {
          run: async ({ page }) => {
            await page.setContent('<input value="here">');
            dictionary.lost = true;
            require('fs').writeFileSync('workspace/note', 'written');
            throw new Error('Oh');
          },
          error: 'looks',
        },
        looks: {
          run: async ({ page }) => ({
            seen: [await page.inputValue('input'), require('fs').readFileSync('workspace/note', 'utf8')],
          }),
        },
      },
    });
    expect(record.dictionary).toEqual({ kept: true });
    expect(record.variables).toEqual({
      error: { node: 'fails', name: 'Error', message: 'Oh' },
      seen: ['here', 'written'],
    });
  });

  test('a list of error paths runs one after the other, until an output node', async () => {
    const quiet = { run: async () => undefined };
    const nodes = {
      main: { run: throws, error: ['a', 'c', 'end', 'never'] },
      a: { ...quiet, transitions: to('b') },
      b: quiet,
      c: quiet,
      end: output,
      never: quiet,
    };
    expect(pathOf(await runWorkflow({ captureFailures: false, nodes }))).toEqual(['main', 'a', 'b', 'c', 'end']);
  });
});

test('a failure saves a screenshot and a snapshot, which the error names', async () => {
  const portal = await site({ '/': '<h1>Locked out</h1>' });
  const run = async ({ page, args }) => page.goto(args.site).then(() => page.click('#none', { timeout: 50 }));
  const record = await runScript(run, { site: portal, workflow: { captureFailures: true } });
  expect(record.error).toMatchObject({ url: `${portal.url}/`, screenshot: 'downloads/failures/1-main.png' });
  expect((await record.download(record.error.screenshot)).toString('latin1', 1, 4)).toBe('PNG');
  expect(String(await record.download(record.error.snapshot))).toContain('heading "Locked out"');
  expect((await runScript(run, { site: portal })).files).toEqual([]);
});

describe("errors point at the user's file and line", () => {
  test.each([
    ['a throw', '\nmodule.exports = async () => {\n  null.x;\n};', 'TypeError', 3],
    [
      'a Playwright call',
      "module.exports = async ({ page }) => {\n  await page.title();\n  await page.click('#none', { timeout: 20 });\n};",
      'TimeoutError',
      3,
    ],
    [
      'a call within a call',
      "module.exports = async ({ page }) => {\n\n  await page.locator('#none').screenshot({ timeout: 20 });\n};",
      'TimeoutError',
      3,
    ],
    [
      'a file error',
      "module.exports = async () => {\n  await require('fs/promises').readFile('workspace/none');\n};",
      'Error',
      2,
    ],
    ['a syntax error', 'module.exports = async () => {\n\n  const = 1;\n};', 'SyntaxError', 3],

    ['a forbidden module', "\n\n\nrequire('child_process');", 'Error', 4],
    [
      'a timer',
      "module.exports = () => new Promise(() => {\n  setTimeout(() => { throw new Error('Late'); });\n});",
      'Error',
      2,
    ],
    [
      'an unhandled rejection',
      "module.exports = () => new Promise(() => {\n  Promise.reject(new Error('Lost'));\n});",
      'Error',
      2,
    ],
    [
      'a Windows file after a token',
      "\uFEFF#!/usr/bin/env node\r\nconst é = '##A##';\r\nthrow new Error(é);\r\n",
      'Error',
      3,
    ],
  ])('%s', async (_what, source, name, line) => {
    expect((await runScript(source)).error).toMatchObject({ name, file: 'shared/main/script.js', line });
  });

  test('in a helper, with the whole stack and nothing of ours', async () => {
    const files = {
      'shared/my lib/prüfen (neu).js':
        "exports.check = async function check(page) {\n  await page.fill('#none', '', { timeout: 20 });\n};",
    };
    const { error } = await runScript(
      "module.exports = async ({ page }) => {\n\n  await require('../my lib/prüfen (neu)').check(page);\n};",
      { files },
    );
    expect(error).toMatchObject({ file: 'shared/my lib/prüfen (neu).js', line: 2 });
    expect(error.stack).toMatch(
      /^at \S*check \(shared\/my lib\/prüfen \(neu\)\.js:2:\d+\)\nat module\.exports \(shared\/main\/script\.js:3:\d+\)$/,
    );
  });

  test.each([
    ['a missing script', { script: 'gone.js' }, 'shared/main/gone.js does not exist'],
    ['a script that exports no function', { run: 'exports.run = () => {};' }, 'must export a function'],
    ['a thrown string', { run: 'module.exports = () => { throw "Plain"; };' }, 'Plain'],
  ])('%s', async (_what, main, message) => {
    const record = await runWorkflow({ captureFailures: false, nodes: { main } });
    expect(record).toMatchObject({ reason: 'script_failed', error: { message: expect.stringContaining(message) } });
  });
});

test("the run's timeout cancels it in the middle of a step, whatever the node's failure setting", async () => {
  const main = { run: () => new Promise(() => undefined), error: 'end' };
  expect(await runWorkflow({ timeout: '2s', nodes: { main, end: output } })).toMatchObject({
    status: 'cancelled',
    reason: 'timeout',
  });
});

test('console lines become events, filtered by logLevel, and outlive a failure', async () => {
  const run = async () => {
    console.debug('quiet');
    console.log('%s claims', 3, { a: [1] });
    console.error('é'.repeat(40_000));
    throw new Error('After');
  };
  const { events } = await runWorkflow({
    logLevel: 'info',
    captureFailures: false,
    nodes: { main: { run, inputs: taking() } },
  });
  const types = [
    'run.started',
    'step.started',
    ...(isRemoteSoak ? ['browser.opened'] : []),
    'log.info',
    'log.error',
    'step.failed',
    'run.ended',
  ];
  expect(events.map(({ seq, type }) => [seq, type])).toEqual(types.map((type, index) => [index + 1, type]));
  expect(events.at(-4)).toMatchObject({ node: 'main', text: '3 claims { a: [ 1 ] }' });
  expect(Buffer.byteLength(events.at(-3).text)).toBeLessThanOrEqual(32 * 1024);
});
