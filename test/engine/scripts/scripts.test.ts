import { describe, expect, test } from 'vitest';
import { responseOf, runExec, runWorkflow } from '../../support/engine.ts';
import { inARow, output, pathOf, taking } from '../../support/workflows.ts';

describe('props', () => {
  test('arrive as text, with their placeholders expanded once', async () => {
    const props = {
      number: 5,
      flag: false,
      empty: null,
      list: [1, '${dictionary.n}'],
      'SEE HERE': '${dictionary.a.b}',
      object: '${dictionary.a}',
      miss: '${dictionary.none.deeper}',
      mixed: 'n=${variables.n} for ${session.userID}',
      sly: '${dictionary.sly}',
      own: '${dictionary.constructor}',
    };
    const inputs = { n: 2, a: { b: 'é' }, sly: '${dictionary.n} $& ##PASSWORD##' };
    expect(await responseOf((given) => given, { node: { props }, inputs, request: { userId: 'u1' } })).toEqual({
      number: '5',
      flag: 'false',
      empty: '',
      list: '[1,2]',
      'SEE HERE': 'é',
      object: '{"b":"é"}',
      miss: '',
      mixed: 'n=2 for u1',
      sly: inputs.sly,
      own: '',
    });
  });

  test('are as they were written', async () => {
    const files = {
      'workflow.yaml':
        '\uFEFFnodes:\r\n  main: { type: script, script: "helpers\\\\é t.js", props: { price: 1.50, id: 007, on: 2026-01-05 } }\r\n',
      'src/scripts/helpers/é t.js': '\uFEFFexport function exec(props) {\r\n  return props;\r\n}\r\n',
    };
    expect((await runWorkflow({ files })).response).toEqual({ price: '1.50', id: '007', on: '2026-01-05' });
  });
});

describe("a script's path", () => {
  const choosing = (kind) =>
    runWorkflow(
      {
        nodes: { main: { type: 'script', script: '${dictionary.kind}.js' } },
        files: {
          'src/scripts/helpers/a.js': 'export const exec = () => "A";',
          'shared/b.js': 'export const exec = () => "B";',
        },
      },
      { inputs: { kind } },
    );

  test('can come from the data', async () => {
    expect((await choosing('helpers/a')).response).toBe('A');
  });

  test.each([
    ['../../shared/b', 'is outside src/scripts/'],
    ['/helpers/a', 'is outside src/scripts/'],
    ['helpers/b', 'Did you mean'],
  ])('%s is refused', async (kind, message) => {
    expect(await choosing(kind)).toMatchObject({
      reason: 'script_error',
      error: { message: expect.stringContaining(message) },
    });
  });
});

describe('modules', () => {
  test('a helper shares the dictionary, and its own exec is just an export', async () => {
    const files = {
      'src/scripts/Adapter.js':
        'export function exec() { set(); }\nfunction set() { dictionary.first = 1; }\nexport function more() { dictionary.second = 2; }',
    };
    const main =
      "import { exec as adapt, more } from './Adapter.js';\nexport async function exec() { adapt(); more(); }";
    expect((await runExec(main, { files })).dictionary).toEqual({ first: 1, second: 2 });
  });

  test('have live bindings, cycles, top-level await, JSON and named exports', async () => {
    const files = {
      'src/scripts/lib/count.js':
        "import { step } from '../main.js'; export let n = await new Promise((go) => setTimeout(go, 1, 10)); export const add = () => (n += step);",
      'src/scripts/lib/index.js': "export * from './count';",
      'src/scripts/rates.json': '{ "vat": 19, "note": "##PASSWORD##" }',
    };
    const main = `import { n, add } from './lib'; import rates from './rates.json' with { type: 'json' };
      import Tools, { getTimestamp } from 'system/tools'; import { writeFileSync, readFileSync } from 'system/files';
      export const step = 5;
      export function exec() {
        add();
        writeFileSync('workspace/a', 'A');
        return [n, rates.vat, rates.note.length, Tools.getTimestamp === getTimestamp, readFileSync('workspace/a', 'utf8')];
      }`;
    expect(await responseOf(main, { files })).toEqual([15, 19, 12, true, 'A']);
  });

  test("have a page script's globals, and nothing of Node, Playwright or an earlier script", async () => {
    const look = () => {
      const names = [
        'URL',
        'Buffer',
        'TextDecoder',
        'structuredClone',
        'process',
        'fetch',
        'require',
        '__runtime',
        '__connect',
        'left',
      ];
      const seen = names.filter((name) => name in globalThis);
      globalThis.left = true;
      return seen;
    };
    expect((await runWorkflow({ nodes: inARow({ first: look, second: look }) })).response).toEqual([
      'URL',
      'Buffer',
      'TextDecoder',
      'structuredClone',
    ]);
  });
});

describe('routing', () => {
  const routed = (exec, more = {}) =>
    runWorkflow(
      {
        nodes: { main: { exec, next: 'good', error: 'bad', ...more.node }, good: output, bad: output },
        files: more.files,
      },
      { inputs: { kept: 1 } },
    );

  test('a return takes next, whatever was reported or swallowed, and its object becomes variables', async () => {
    const record = await routed(async () => {
      await Promise.reject(new Error('Swallowed')).catch((error) => [
        Log.error(error.message),
        Chat.writeError('Sorry'),
      ]);
      dictionary.score = 0.92;
      return { id: 7 };
    });
    expect(record).toMatchObject({
      steps: [{ to: 'good', via: 'next' }, {}],
      variables: { id: 7 },
      response: { id: 7 },
      dictionary: { kept: 1, score: 0.92 },
    });
  });

  test('a throw takes error, and loses the dictionary and the prompts but not the files', async () => {
    const main = () => {
      dictionary.kept = 2;
      Agent.setAgentResponse({ agentID: 'test', response: 'Lost' });
      Files.writeFileSync('downloads/kept.txt', 'Kept');
      try {
        JSON.parse('{');
      } catch (cause) {
        throw new RangeError('Thrown again', { cause });
      }
    };
    const record = await routed(main);
    expect(record).toMatchObject({
      status: 'completed',
      dictionary: { kept: 1 },
      response: null,
      files: [{ path: 'kept.txt' }],
    });
    expect([record.steps[0].via, record.variables.error]).toEqual([
      'error',
      { node: 'main', name: 'RangeError', message: 'Thrown again' },
    ]);
  });

  test('with no error edge the run fails, at the line that threw', async () => {
    const files = { 'src/scripts/my helper.js': 'export function fail() {\n\n  throw new Error("No");\n}' };
    const { status, reason, error } = await runExec(
      "import { fail } from './my helper.js';\nexport const exec = () => fail();",
      { files },
    );
    expect([status, reason, error]).toMatchObject([
      'failed',
      'script_error',
      { file: 'src/scripts/my helper.js', line: 3 },
    ]);
    expect(error.stack).toContain('src/scripts/main.js:2:');
  });

  const exec = 'export const exec = () => {';
  test.each([
    [`import fs from 'node:fs'; ${exec} };`, "Cannot import 'node:fs'"],
    [`import 'system/shell'; ${exec} };`, "Cannot import 'system/shell'"],
    [`import '../../shared/page.js'; ${exec} };`, 'files inside src/scripts/'],
    [`import './gone.js'; ${exec} };`, 'there is no src/scripts/gone.js'],
    [`import { none } from 'system/log'; ${exec} };`, "export named 'none'"],
    [`${exec} return import('system/log'); };`, 'There is no import(…)'],
    ['export function run() {}', 'exports no exec'],
    ['export const exec = 5;', 'exports no function exec'],
    [`${exec} ;`, 'Unexpected token'],
    [`throw new Error('At the top'); ${exec} };`, 'At the top'],
    [`await null; throw new Error('After an await'); ${exec} };`, 'After an await'],
    [`${exec} dictionary.kept = { rows: [NaN] }; };`, 'dictionary.kept.rows[0] is NaN'],
    [`${exec} dictionary.kept = 2; return new Map(); };`, 'The return value is a Map'],
    [`${exec} dictionary.kept = 2; for (const all = []; ; ) all.push(new Array(1e6).fill(0)); };`, 'memory limit'],
  ])('%s takes error', async (source, message) => {
    const { steps, dictionary } = await routed(source, { files: { 'shared/page.js': '' } });
    expect([steps[0].to, steps[0].error.message, dictionary]).toEqual([
      'bad',
      expect.stringContaining(message),
      { kept: 1 },
    ]);
  });

  test('an endless script is stopped, and the next one runs', async () => {
    const nodes = {
      main: { exec: 'for (;;); export function exec() {}', timeout: '500ms', error: 'after' },
      after: { exec: () => 'Ran' },
    };
    expect(await runWorkflow({ nodes })).toMatchObject({
      response: 'Ran',
      variables: { error: { name: 'TimeoutError' } },
    });
  });

  test('listed paths run one after the other, on one dictionary', async () => {
    const noting = (next) => ({ exec: () => void (dictionary.n = (dictionary.n ?? 0) + 1), next });
    const record = await runWorkflow({
      nodes: {
        main: noting(['a', 'b', 'end', 'never']),
        a: noting('c'),
        b: noting(),
        c: noting(),
        end: output,
        never: noting(),
      },
    });
    expect([pathOf(record), record.dictionary.n]).toEqual([['main', 'a', 'c', 'b', 'end'], 4]);
  });
});

test('page scripts and flow scripts share their data and modules, and the page lives on between them', async () => {
  const nodes = inARow({
    type: {
      run: async ({ page }) => {
        await page.setContent('<input value="typed">');
        require('system/session').setSessionValue('from', 'page');
        require('system/agent').setAgentResponse({ agentID: 'a', response: 'Hello' });
        dictionary.n = 1;
      },
    },
    think: () => ({
      heard: [Session.getSessionValue('from'), Agent.getAgentLastResponse('a').response, ++dictionary.n],
    }),
    read: {
      inputs: taking('heard'),
      run: async ({ page, args }) => ({ output: [...args.heard, await page.inputValue('input'), dictionary.n] }),
    },
  });
  expect((await runWorkflow({ nodes })).result).toEqual(['page', 'Hello', 2, 'typed', 2]);
});
