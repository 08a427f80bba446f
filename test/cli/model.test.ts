import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { claimsClerk } from '../sites/model/claims-clerk.ts';
import { call, take } from '../sites/model/model.ts';
import { user, workflowFolder } from '../support/cli.ts';
import { filesUnder, tempFolder } from '../support/folders.ts';
import { agent, keenFiles, start } from '../support/keen.ts';
import { model, settingsFor } from '../support/model.ts';
import { pathOf, taking } from '../support/workflows.ts';

const asking = { nodes: { ask: { type: 'llm', prompts: [{ role: 'user', content: 'Hello' }] } } };

test('a key is stored unseen, reaches its provider alone, and doctor tries the model', async () => {
  const scripted = await model(() => take());
  const {
    cli,
    start: begin,
    home,
  } = user({
    STEPWRIGHT_MODEL: 'anthropic:claude-sonnet-5-5',
    ANTHROPIC_BASE_URL: `${scripted.url}/v1`,
    ANTHROPIC_API_KEY: undefined,
  });
  await begin(['model', 'set-key', 'anthropic'], { stdin: 'sk-operator-key\r\n' }).done;
  expect((await cli('doctor', '--json')).json.checks.at(-1)).toEqual({
    name: 'model',
    ok: true,
    detail: 'anthropic:claude-sonnet-5-5 answers, and calls a tool',
  });
  expect(scripted.turns).toMatchObject([{ key: 'sk-operator-key', tools: { click: {}, take_transition: {} } }]);
  expect((await cli('profile', 'list', '--json')).json).toEqual([]);
  for (const file of filesUnder(home)) expect(fs.readFileSync(file).includes('sk-operator-key')).toBe(false);

  await cli('model', 'delete-key', 'anthropic');
  expect(await cli('run', workflowFolder(asking))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('There is no key for anthropic'),
  });
  expect(await begin(['runs'], { env: { STEPWRIGHT_MODEL: 'gpt' } }).done).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('STEPWRIGHT_MODEL is "gpt"'),
  });
});

test("a Keen project runs on its own model if none is set, with the flags' session id and settings", async () => {
  const scripted = await model(() => 'Hi.');
  const llm = { company: 'openai', model: 'gpt-5.4-mini', parameters: { reasoningEffort: 1 } };
  const Project = {
    startNode_1: start('scriptNode_1'),
    scriptNode_1: { value: 'read.js', next_1: ['agentNode_1'] },
    agentNode_1: agent('desk', '${dictionary.read}', { llm }),
  };
  const folder = tempFolder({
    ...keenFiles({ Project }, 'flow'),
    'src/scripts/read.js':
      "import { getMany } from 'system/settings'; export const exec = () => (dictionary.read = getMany('a', 'b', 'c'));",
    'stepwright.yaml': 'settings: { a: 1, b: 2 }',
  });
  const { cli } = user({ OPENAI_BASE_URL: `${scripted.url}/v1`, OPENAI_API_KEY: 'sk-operator-key' });
  await cli('run', folder, '--session-id', 's', '--message', 'One');
  await cli('run', folder, '--session-id', 's', '--message', 'Two', '--setting', 'b=true', '--setting', 'c=x=y');
  expect(scripted.turns[1]).toMatchObject({ model: 'gpt-5.4-mini', text: '[1,true,"x=y"]\nOne\nHi.\nTwo' });
  expect(JSON.parse(scripted.turns[1].raw).reasoning.effort).toBe('low');
});

test('a tool can ask a person and use the browser, and a resumed llm node goes on without calling it again', async () => {
  const scripted = await model([call('approve', { what: 'a refund' }), { status: 400, message: 'Down' }, 'Approved.']);
  const nodes = {
    ask: { ...asking.nodes.ask, tools: { approve: { description: 'Asks.', flow: 'person' } } },
    person: { type: 'ask', question: 'Allow ${variables.args.what}?', next: 'note' },
    note: {
      inputs: taking('answer'),
      run: ({ page, args }) => page.evaluate((answer) => `Noted ${answer}`, args.answer),
    },
  };
  const { cli } = user(settingsFor(scripted));
  const { id, question } = (await cli('run', workflowFolder({ nodes }), '--json')).json;
  expect([question, (await cli('answer', id, 'yes', '--json')).json.reason]).toEqual([
    'Allow a refund?',
    'model_error',
  ]);
  const { result, steps } = (await cli('resume', id, '--from', 'ask', '--json')).json;
  expect([result, pathOf({ steps }), scripted.turns[2].results]).toEqual([
    'Approved.',
    ['ask', 'person', 'note', 'ask', 'ask'],
    ['Noted yes'],
  ]);
});

test('a fully scripted run makes no model call and loads no provider code', async () => {
  const scripted = await model(() => 'OK');
  const hook = `import { registerHooks } from 'node:module';
    registerHooks({ load: (url, context, next) => (/node_modules.(ai|@ai-sdk)\\//.test(url) && console.error('Loaded ' + url), next(url, context)) });`;
  const { cli } = user({
    ...settingsFor(scripted),
    NODE_OPTIONS: `--import ${tempFolder({ 'hook.mjs': hook })}/hook.mjs`,
  });

  const nodes = { main: { run: ({ page }) => page.title(), instructions: 'Read the title.' } };
  const { stderr, json } = await cli('run', workflowFolder({ nodes }), '--json');
  expect([json.ok, json.modelCalls, scripted.turns, stderr]).toEqual([
    true,
    0,
    [],
    expect.not.stringContaining('Loaded'),
  ]);
  expect((await cli('run', workflowFolder(asking))).stderr).toMatch(/Loaded \S+@ai-sdk\/openai-compatible/);
});

test("the deployed runner's first file holds no provider code", () => {
  const loaded = new Set(['index.js']);
  const read = (file) => fs.readFileSync(`dist/functions/runner/${file}`, 'utf8');
  for (const file of loaded)
    for (const [, other] of read(file).matchAll(/^(?:import|\} from).*"\.\/(.+)";$/gm)) loaded.add(other);
  const withProviders = fs
    .readdirSync('dist/functions/runner')
    .filter((file) => /^\/\/ node_modules\/(ai|@ai-sdk)\//m.test(read(file)));
  expect(withProviders.length).toBeGreaterThan(3);
  expect(withProviders.filter((file) => loaded.has(file))).toEqual([]);
});

test('the evaluation scores by what the portal received, whatever the model says', async () => {
  const evaluate = async (replies) => {
    const env = { ...process.env, ...settingsFor(await model(replies)) };
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ['test/eval/main.ts', '--json', '--task', 'crowded-one-claim'],
      { env },
    );
    return JSON.parse(stdout).tasks[0];
  };
  const careless = (turn) => claimsClerk({ ...turn, told: (pattern) => turn.told(pattern).replace('004217', '4217') });
  expect(await Promise.all([claimsClerk, careless].map(evaluate))).toMatchObject([
    { passed: true, modelCalls: 7 },
    { passed: false, problem: expect.stringContaining('"member":"4217"') },
  ]);
});
