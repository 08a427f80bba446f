import { expect, test } from 'vitest';
import { runWithModel } from '../support/model.ts';
import { inARow } from '../support/workflows.ts';

const llm = (content, fields = {}) => ({ type: 'llm', prompts: [{ role: 'user', content }], ...fields });

test("it sends its prompts and then the run's message, and its answer is the response", async () => {
  const prompts = [{ role: 'system', content: 'You serve ${variables.firm}. Key: ##KEY##' }];
  const nodes = { ask: { type: 'llm', agent: 'desk', prompts, saveAs: 'reply.text' } };
  const options = {
    inputs: { firm: '${variables.firm} hunter2-secret' },
    credentials: { KEY: 'hunter2-secret' },
    request: { message: 'Hello' },
  };
  const { turns, ...record } = await runWithModel(['Good day.'], { rootAgent: 'desk', nodes }, options);
  expect(turns[0].parts).toMatchObject([
    { role: 'system', text: 'You serve ${variables.firm} ##KEY##. Key: ##KEY##' },
    { role: 'user', text: 'Hello' },
  ]);
  expect(record).toMatchObject({
    response: 'Good day.',
    result: 'Good day.',
    dictionary: { reply: { text: 'Good day.' } },
    modelCalls: 1,
  });
});

test("a response takes its prompt's channel, and with __callContext 'tool' goes to dictionary.result", async () => {
  const nodes = inARow({
    prompt: () => {
      Agent.setRootAgentPrompt('judge', { prompt: 'Old' });
      Agent.setRootAgentPrompt('judge', { prompt: 'New', channel: 'side' });
      Agent.setRootAgentPrompt('other', { prompt: 'Not yours' });
    },
    first: { type: 'llm', agent: 'judge' },
    as_a_tool: () => void ((dictionary.__callContext = 'tool'), Agent.consumeChannelPrompts('side')),
    second: { type: 'llm', agent: 'judge' },
    read: () => [
      Agent.getChannelResponses('side').map(({ response }) => response),
      Agent.getAgentLastResponse('judge'),
      dictionary.result,
    ],
  });
  expect((await runWithModel(({ text }) => `Re: ${text}`, { nodes })).response).toEqual([['Re: New'], null, 'Re: Old']);
});

test('a schema is checked, with one retry', async () => {
  const schema = { type: 'object', properties: { score: { type: 'number' } }, required: ['score'] };
  const nodes = { ask: llm('Score it', { schema, saveAs: 'verdict' }) };
  const corrected = await runWithModel(['{"score": "high"}', '```json\n{"score": 9}\n```'], { nodes });
  expect(corrected).toMatchObject({ result: { score: 9 }, dictionary: { verdict: { score: 9 } }, modelCalls: 2 });
  expect(corrected.turns[1].parts.at(-1).text).toContain('output.score must be number');

  expect(await runWithModel(() => 'Nine.', { nodes })).toMatchObject({
    reason: 'model_error',
    modelCalls: 2,
    error: { message: expect.stringContaining('not JSON') },
  });
});

test("branches spend from the run's one budget of tokens", async () => {
  const nodes = {
    all: { type: 'each', items: [1, 2, 3], flow: 'ask', concurrency: 1 },
    ask: llm('Item ${variables.item}'),
  };
  const { variables, ...record } = await runWithModel(() => 'Yes.', { maxTokens: 200, nodes });
  expect(record).toMatchObject({ reason: 'branch_failed', modelCalls: 2, tokens: { input: 200, output: 20 } });
  expect(variables.branches[2].error.message).toContain('has used 220 tokens, and its budget is 200');
});
