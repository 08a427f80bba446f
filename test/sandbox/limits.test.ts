import { describe, expect, test } from 'vitest';
import { limits } from '../../shared/core/limits.ts';
import { runScript, runWorkflow, valueOf } from '../support/engine.ts';
import { endless, neverAnswers, site } from '../support/site.ts';
import { pathOf, taking, to } from '../support/workflows.ts';

/** Runs `body` between a step that types into the page and one, on the error edge, that reads it back. */
async function abuse(body, { timeout = 100, ...options } = {}) {
  const record = await runWorkflow(
    {
      captureFailures: false,
      nodes: {
        before: {
          run: async (page) => page.setContent('<input>').then(() => page.fill('input', 'still here')),
          transitions: to('abuse'),
        },
        abuse: {
          run: `module.exports = async ({ page, args }) => { ${body} };`,
          inputs: taking('site'),
          timeout,
          error: 'after',
        },
        after: { run: async (page) => ({ typed: await page.inputValue('input') }) },
      },
    },
    options,
  );
  expect([pathOf(record), record.variables.typed]).toEqual([['before', 'abuse', 'after'], 'still here']);
  return record.steps[1].error;
}

describe('a script that passes a limit fails its own step, and the page survives', () => {
  test.each([
    'for (;;);',
    'await page.title(); for (;;);',
    'for (;;) await 0;',
    'await new Promise(() => {});',
    "/(a+)+$/.test('a'.repeat(99) + '!');",
    'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);',
    "for (;;) require('fs').existsSync('workspace/x');",
    'await page.evaluate(() => { for (;;); });',
    "page.on('dialog', () => {}); await page.evaluate(() => alert('Left open'));",
    'return { get trap() { for (;;); } };',
  ])('time: %s', async (body) => {
    expect((await abuse(body, { timeout: 1 })).message).toContain('time limit of 1s');
  });

  test('time: a site that hangs, with the line that was waiting', async () => {
    const error = await abuse("\n\nawait page.goto(args.site + '/hang');", {
      timeout: 1,
      site: await site({ '/hang': neverAnswers }),
    });
    expect(error).toMatchObject({ name: 'TimeoutError', file: 'shared/abuse/script.js', line: 3 });
  });

  test.each([
    'const all = []; for (;;) all.push(new Array(1e6).fill(1));',
    'const map = new Map(); for (let i = 0; ; i++) map.set(i, [i, i, i]);',
    'new Array(2e8).fill(1);',
    "const all = []; for (;;) { const text = 'x'.repeat(2e8); text.charCodeAt(1e8); /y/.test(text); all.push(text); }",
    'new Uint8Array(new WebAssembly.Memory({ initial: 30000 }).buffer).fill(1);',
    'const buffer = new ArrayBuffer(0, { maxByteLength: 2e9 }); buffer.resize(2e9); new Uint8Array(buffer).fill(1);',
    'const all = []; for (;;) all.push(Buffer.alloc(5e7, 1));',
  ])('memory: %s', async (body) => {
    expect((await abuse(body)).message).toContain('memory limit of 512 MB');
  });

  test.each([
    ["for (;;) console.log('x');", '20,000 lines'],
    ["for (;;) console.log('x'.repeat(1e6));", '16 MB'],
    ['for (;;) page.waitForTimeout(1e6);', '5,000 calls'],
    ['for (;;) page.context().close().catch(() => {}), page.mainFrame()._channel.webmcpTools({});', 'flooded the host'],
    ["await page.evaluate(() => {}, 'x'.repeat(9e7));", 'size limit of 80 MB'],
    ["return 'x'.repeat(9e7);", 'size limit of 80 MB'],
    ["return 'x'.repeat(5 * 2 ** 20);", 'over the limit of 5,242,880'],
    ['let nested = []; for (let i = 0; i < 200; i++) nested = [nested]; return nested;', '100 levels'],
    ["await page.context()._channel.createTempFiles({ items: Array(1001).fill({ name: 'a' }) });", '1,000 files'],
  ])('flood: %s', async (body, message) => {
    expect((await abuse(body)).message).toContain(message);
  });

  test('flood: an endless response to page.request', async () => {
    const error = await abuse('await page.request.get(args.site, { timeout: 0 });', {
      site: await site({ '/': endless }),
    });
    expect(error.message).toContain('page.request passed the memory limit');
  });
});

test('a script may use most of its memory, and so may the next', async () => {
  const run = async () => Array.from({ length: 8 }, () => new Uint8Array(55e6).fill(1)).length;
  const record = await runWorkflow({ nodes: { first: { run, transitions: to('second') }, second: { run } } });
  expect(record).toMatchObject({ ok: true, variables: { script_output: 8 } });
});

test('the dictionary holds exactly its limit, in UTF-8', async () => {
  const fill = (extra) =>
    runScript(
      `module.exports = () => void (dictionary.a = 'é'.repeat(${(limits.dictionaryBytes - 8) / 2}) + '${extra}');`,
    );
  expect(Buffer.byteLength(JSON.stringify((await fill('')).dictionary))).toBe(1_572_864);
  expect(await fill('x')).toMatchObject({
    dictionary: {},
    error: { message: expect.stringContaining('1,572,865 bytes') },
  });
});

test("a route's pattern cannot hang the host", async () => {
  const run = async ({ page, args }) => {
    await page.route(/(a+)+$/, (route) => route.abort());
    await page.goto(`${args.site}/${'a'.repeat(99)}!`);
  };
  expect((await runScript(run, { site: await site(), node: { timeout: 1 } })).error.message).toContain('time limit');
});

describe("a dead script's click never lands", () => {
  const form = `<button hidden onclick="fetch('/submit', { method: 'POST' })">Submit</button>`;
  const showButton = async (page) => {
    await page.evaluate(() => (document.querySelector('button').hidden = false));
    // Longer than the longest pause between Playwright's own attempts.
    await page.waitForTimeout(1500);
    await page.evaluate(() => fetch('/end').then(() => undefined));
  };

  test.each([
    ['timed out', "await page.click('button');"],
    ['threw', "page.click('button'); await page.title(); throw new Error('Gone');"],
    ['returned', "page.click('button'); await page.title();"],
    [
      'ran out of memory',
      "page.click('button'); await page.title(); for (const all = []; ; ) all.push(Buffer.alloc(5e7, 1));",
    ],
    ['left a timer', "setTimeout(() => page.click('button'), 500);"],
    [
      'hid its call behind a reused id',
      "const send = () => page._connection.onmessage({ id: 'x', guid: page.mainFrame()._guid, method: 'click', params: { selector: 'button' }, metadata: {} }); send(); send(); await page.title();",
    ],
    [
      'held the request in a route',
      "await page.route('**/submit', () => {}); const held = page.waitForRequest('**/submit'); await page.dispatchEvent('button', 'click'); await held; await page.waitForTimeout(200); throw new Error('Gone');",
    ],
  ])('after it %s', async (_how, body) => {
    const portal = await site({ '/': form });
    const run = `module.exports = async ({ page, args }) => { await page.goto(args.site); ${body} };`;
    const nodes = {
      dies: { run, inputs: taking('site'), timeout: 3, transitions: to('next'), error: 'next' },
      next: { run: showButton },
    };
    const record = await runWorkflow({ captureFailures: false, nodes }, { site: portal, ownChromium: true });
    expect([record.ok, portal.hits('/end').length, portal.hits('/submit').length]).toEqual([true, 1, 0]);
  });

  test('whereas the click of a live one does', async () => {
    const portal = await site({ '/': form });
    await valueOf(
      `async ({ page, args }) => { await page.goto(args.site); await Promise.all([page.click('button'), (${showButton})(page)]); }`,
      { site: portal },
    );
    expect(portal.hits('/submit')).toHaveLength(1);
  });
});
