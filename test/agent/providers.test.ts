import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { offlineEnvironment } from '../cloud/offline/environment.ts';
import { call, navigate, take } from '../sites/model/model.ts';
import { runWorkflow } from '../support/engine.ts';
import { model } from '../support/model.ts';
import { endless, site } from '../support/site.ts';
const key = 'sk-test-key-0123456789';
const names = {
  anthropic: 'anthropic:claude-sonnet-5-5',
  bedrock: 'bedrock:us.anthropic.claude-sonnet-5-5',
  openai: 'openai:gpt-5',
  'openai-compatible': 'openai-compatible:qwen3:8b',
};

async function runOn(provider, replies, node, { site, more, ...settings } = {}) {
  const scripted = await model(replies);
  for (const [name, value] of Object.entries(offlineEnvironment(scripted.url, key))) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const urls = { [provider]: provider === 'bedrock' ? scripted.url : `${scripted.url}/v1` };
  const modelSettings = { name: names[provider], urls, keyOf: async () => key, ...settings };
  const record = await runWorkflow(
    { captureFailures: false, nodes: { main: node, ...more } },
    { model: scripted, modelSettings, site },
  );
  return { ...record, turns: scripted.turns };
}

const question = {
  type: 'llm',
  prompts: [
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: 'Hello?' },
  ],
};

describe.each(Object.keys(names))('%s', (provider) => {
  test('carries tools, results, a picture and the cache marks, and counts tokens', async () => {
    const replies = [
      'Let me think.',
      [call('screenshot'), call('list_files', { path: '.' })],
      call('nonsense'),
      take(),
    ];
    const { turns, ...record } = await runOn(provider, replies, { instructions: 'Look.' });
    const usage = { modelCalls: 4, tokens: { input: 400, output: 40, cached: 160 } };
    expect(record).toMatchObject({ error: null, ...usage, steps: [usage] });
    expect(turns[0]).toMatchObject({
      key,
      model: names[provider].slice(provider.length + 1),
      tools: { fill: { required: ['ref', 'text'] } },
    });
    expect(turns.map(({ parts }) => parts.filter(({ png }) => png).length)).toEqual([0, 0, 1, 0]);
    expect(turns[3].results).toEqual([
      expect.stringContaining('picture'),
      expect.stringContaining('uploads/'),
      expect.stringContaining('no tool "nonsense"'),
    ]);

    const marks = turns[3].parts.flatMap(({ cache }, index) => (cache ? [index] : []));
    expect(marks).toEqual(provider.startsWith('openai') ? [] : [2, turns[3].parts.length - 2]);
  });

  test('goes on after replies that cannot be sent back as they came, a cut-off call and a refused picture', async () => {
    const replies = [
      { reasoning: 'Hm.', text: '\n\n', calls: [call(`functions.${'x'.repeat(64)}`)] },
      { reasoning: 'Hm.' },
      { calls: [take()], isCutOff: true },
      call('screenshot'),
      { status: 400, message: 'This model takes only text.' },
      take(),
    ];
    const { error, turns } = await runOn(provider, replies, { instructions: 'Look at \ud83d.' });
    expect(error).toBeNull();
    expect(turns.map(({ parts }) => parts.filter(({ png }) => png).length)).toEqual([0, 0, 0, 0, 1, 0]);
    expect(turns[5].results).toEqual([
      expect.stringContaining('no tool "functions.x'),
      expect.stringContaining('cut off'),
      expect.stringContaining('cannot be shown'),
    ]);
    expect(turns[0].raw).not.toContain('maxLength');
  });

  test("carries an llm node's tools, reasoning and settings from one step to the next", async () => {
    const tools = { note: { description: 'Notes it.', flow: 'note' } };
    const more = { note: { type: 'assign', set: { noted: 'yes' } } };
    const prompts = [{ role: 'system', content: 'Noted: ${dictionary.noted}' }, question.prompts[1]];
    const node = { type: 'llm', prompts, tools, temperature: 0.5, maxOutputTokens: 99 };
    const replies = [{ reasoning: 'Hm.', calls: [call('note')] }, 'Hi.'];
    const { result, turns, logs } = await runOn(provider, replies, node, { more });
    expect([result, turns[1].results, turns[1].maxOutputTokens]).toEqual(['Hi.', ['Done.'], 99]);
    expect(turns[1].parts.some(({ signature }) => signature)).toBe(!provider.startsWith('openai'));
    // Only the local model takes a temperature.
    expect([turns[1].temperature, logs[0]]).toEqual(
      provider === 'openai-compatible'
        ? [0.5, undefined]
        : [undefined, expect.stringContaining('temperature is not supported')],
    );
  });

  test('tries again after 429 and 5xx', async () => {
    const busy = [429, 500, 529].map((status) => ({ status, message: 'Busy' }));
    const { variables, turns } = await runOn(provider, [...busy, 'Hi.'], question);
    expect([variables.output, turns.length]).toEqual(['Hi.', 4]);
    expect(turns[0].parts).toMatchObject([
      { role: 'system', text: 'Be brief.' },
      { role: 'user', text: 'Hello?' },
    ]);
  });

  test.each([
    ['a refusal', { refusal: true }, /refused/, 1],
    [
      'a bad key',
      { status: 401, message: `Invalid key${provider === 'bedrock' ? '' : ` ${key}`}` },
      /(does not accept the key|denies access).*Invalid key/,
      1,
    ],
    [
      'too much input',
      { status: 400, message: 'prompt is too long: 210000 tokens > 200000 maximum' },
      /too large for.*210000/,
      1,
    ],
    ['an outage', { status: 503, message: 'Down' }, /no answer in 6 tries.*503: .*Down/, 6],
  ])('%s is a model_error with its cause', async (_what, reply, cause, tries) => {
    const { reason, error, turns, events } = await runOn(provider, () => reply, question);
    expect([reason, error.message, turns.length]).toEqual(['model_error', expect.stringMatching(cause), tries]);
    expect(JSON.stringify(events)).not.toContain(key);
  });
});

test.each([
  ['no JSON', (_turn, response) => void response.end('<html>'), 'Invalid JSON'],
  ['an endless reply', endless, 'over the limit of 5 MB'],
  [
    'an error in a form of its own',
    (_turn, response) => void response.writeHead(400).end('{"detail":\n"No tools here"}'),
    'No tools here',
  ],
  ['a redirect', (_turn, response) => void response.writeHead(307, { location: '/v1/responses' }).end(), '307'],
])('%s from the server is a model_error', async (_what, reply, cause) => {
  const { reason, error } = await runOn('openai-compatible', reply, question);
  expect([reason, error.message]).toEqual(['model_error', expect.stringContaining(cause)]);
});

test.each(['anthropic', 'bedrock'])(
  '%s gets its reasoning back, until the pages that it is signed with are too large to keep',
  async (provider) => {
    const rows = Array.from({ length: 300 }, (_, row) => `<p>${row} ${'word '.repeat(20)}</p>`).join('');
    const portal = await site({ '/': rows });
    const thinking = (...calls) => ({ reasoning: 'Hm.', calls });
    const scrolls = Array.from({ length: 9 }, (_, index) =>
      thinking(call('list_files', { path: './'.repeat(index + 1) })),
    );
    const replies = [thinking(navigate(portal.url)), ...scrolls, thinking(take())];
    const { error, turns } = await runOn(provider, replies, { instructions: 'Look.' }, { site: portal });
    expect(error).toBeNull();
    const signed = turns.map(({ parts }) => parts.filter(({ signature }) => signature).length);
    expect(signed.join(' ')).toMatch(/^0 1 2 3 4 .*0 1/);
    expect(Math.max(...turns.map(({ text }) => text.length))).toBeLessThan(260_000);
  },
);

test('Nova is offered tools in a form that it accepts, and Claude on Bedrock is told its prefix', async () => {
  const node = { instructions: 'Look.' };
  expect((await runOn('bedrock', [take()], node, { name: 'bedrock:us.amazon.nova-pro-v1:0' })).error).toBeNull();
  const { error } = await runOn('bedrock', [], question, { name: 'bedrock:anthropic.claude-sonnet-5-5' });
  expect(error.message).toContain('Put "global."');
});

test.each([
  [names.anthropic, ['Hi.', 'Who are you?', 'I am', 'Continue.']],
  [names.bedrock, ['Begin.', 'Hi.', 'Who are you?', 'I am', 'Continue.']],
  ['anthropic:claude-haiku-4-5', ['Hi.', 'Who are you?', 'I am']],
])("%s takes prompts that begin and end with the assistant's", async (name, sent) => {
  const prompts = ['Hi.', 'Who are you?', 'I am'].map((content, at) => ({
    role: at % 2 ? 'user' : 'assistant',
    content,
  }));
  const { error, turns } = await runOn(name.split(':')[0], ['Claude.'], { type: 'llm', prompts }, { name });
  expect([error, turns[0].parts.map(({ text }) => text)]).toEqual([null, sent]);
});

test('an input whose name Anthropic would refuse is composed under an alias', async () => {
  const inputs = {
    type: 'object',
    properties: { 'Größe in m': { type: 'number' }, input_1: { type: 'number' } },
    required: ['Größe in m', 'input_1'],
  };
  const { error, variables, turns } = await runOn('anthropic', [call('provide_inputs', { input_1_: 2, input_1: 3 })], {
    inputs,
    run: ({ args }) => ({ args }),
  });
  expect([error, variables.args]).toEqual([null, { 'Größe in m': 2, input_1: 3 }]);
  expect(turns[0].tools.provide_inputs).toMatchObject({
    properties: { input_1_: { title: 'Größe in m' } },
    required: ['input_1_', 'input_1'],
  });
});

test.each([
  [names.bedrock, 16_384],
  ['bedrock:anthropic.claude-3-haiku-20240307-v1:0', undefined],
  ['bedrock:amazon.nova-pro-v1:0', undefined],
])('%s is allowed a reply of %s tokens', async (name, tokens) => {
  const { turns } = await runOn('bedrock', ['Hi.'], question, { name });
  expect(JSON.parse(turns[0].raw).inferenceConfig?.maxTokens).toBe(tokens);
});

test.each([
  [403, 'Model access is denied.'],
  [404, 'Model use case details have not been submitted for this account.'],
])("Bedrock's %s says what a first use needs", async (status, message) => {
  const { error } = await runOn('bedrock', [{ status, message }], question);
  expect(error.message).toMatch(new RegExp(`${message}.*AWS Marketplace.*use-case form`));
});

test('a missing key or address says how to set it', async () => {
  expect((await runOn('anthropic', [], question, { keyOf: async () => undefined })).error.message).toContain(
    'model set-key anthropic',
  );
  expect((await runOn('openai-compatible', [], question, { urls: {} })).error.message).toContain(
    'STEPWRIGHT_MODEL_URL',
  );
});
