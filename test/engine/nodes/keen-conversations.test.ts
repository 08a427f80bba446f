import { randomUUID } from 'node:crypto';
import { expect, inject, test } from 'vitest';
import { drive } from '../../../shared/runtime/local/drive.ts';
import { createRun } from '../../../shared/runs/lifecycle/start.ts';
import { readStoredWorkflow } from '../../../shared/workflow/parse/read-workflow.ts';
import { runWorkflow, testHome } from '../../support/engine.ts';
import { agent, keenFiles, start } from '../../support/keen.ts';
import { model } from '../../support/model.ts';
import { report, requestOf } from '../../support/runs.ts';
import { bundleOf } from '../../support/workflows.ts';

const summarizer = (content, more = {}) => ({ prompts: [{ role: 'system', content }], next_1: ['endNode_1'], ...more });
const Project = {
  startNode_1: start('agentNode_1'),
  agentNode_1: agent('desk', 'Answer.', { next_1: ['endNode_1'], summary: ['summarizerNode_1'] }),
  summarizerNode_1: summarizer('Fail.', { error: ['summarizerNode_2'] }),
  summarizerNode_2: summarizer('Summarize.', { llm: { parameters: { maxTokens: 9000 } } }),
  endNode_1: {},
};
const replies = ({ parts }) =>
  ({ 'Fail.': { text: 'Half', isCutOff: true }, 'Summarize.': 'They talked.' })[parts[0].text] ??
  `Re: ${parts.at(-1).text.slice(0, 10)}`;

/** Returns a function that sends one message, as a run of its own in the same stores. */
async function chat(flows) {
  const scripted = await model(replies);
  const files = { ...keenFiles(flows, 'flow'), 'stepwright.yaml': `model: ${scripted.name}` };
  const [home, bundle] = [await testHome(), bundleOf(files)];
  const services = { ...home, model: { ...home.model, urls: { 'openai-compatible': `${scripted.url}/v1` } } };
  const runHere = async (options) => {
    const store = await createRun(services, bundle, readStoredWorkflow(bundle), requestOf(options));
    return drive(services, store).then(() => report(store));
  };
  return async (sessionId, message) => {
    const options = { request: { sessionId, message } };
    const record = await (inject('sharedStack') ? runWorkflow({ files }, options) : runHere(options));
    const turns = scripted.turns.splice(0);
    return { ...record, turns, said: turns.map(({ parts }) => parts.map(({ text }) => text)) };
  };
}

test('runs with one session id share a conversation, which is summarized at 50,000 tokens and deleted with them', async () => {
  const [send, session] = [await chat({ Project }), randomUUID()];
  const first = await send(session, 'One');
  expect((await send(randomUUID(), 'Other')).said).toEqual([['Answer.', 'Other']]);
  expect((await send(session, 'Two')).said).toEqual([['Answer.', 'One', 'Re: One', 'Two']]);

  await first.store.delete(await first.store.run());
  const long = await send(session, `${'x'.repeat(210_000)}end`);
  expect([long.response, long.said[0].slice(0, 3)]).toEqual(['Re: xxxxxxxxxx', ['Answer.', 'Two', 'Re: Two']]);
  expect(long.steps.map(({ via }) => via)).toEqual(['next', 'summary', 'error', 'next', null]);
  expect(long.logs).toEqual([expect.stringContaining('was not summarized')]);
  const [short, cut] = long.turns.slice(2);
  expect([short.task, short.maxOutputTokens]).toEqual([
    expect.stringMatching(/\(none\)[^]*User: Two\nAgent: Re: Two\n\n/),
    1500,
  ]);
  expect(cut.task).toMatch(/They talked\.[^]*User: x{79994}\n…\nx+end\nAgent/);

  const { said } = await send(session, 'Three');
  expect(said).toEqual([['Answer.\n\nSummary of the earlier conversation:\nThey talked.', 'Three']]);
});

test('a summary is due after 20 turns, and not again until there are 20 more', async () => {
  const back = { next_1: ['loopNode_1'] };
  const looping = {
    startNode_1: start('assignmentNode_1'),
    assignmentNode_1: { keyValuePairs: [{ key: 'list', value: `\${Array([${Array(22).fill(0)}])}` }], ...back },
    loopNode_1: { value: 'dictionary.list', setto: 'dictionary.item', next_2: ['agentNode_1'] },
    agentNode_1: { ...Project.agentNode_1, ...back },
    summarizerNode_1: summarizer('Summarize.', back),
  };
  const { said } = await (await chat({ Project: looping }))(randomUUID(), 'Hi');
  expect(said.flatMap(([system], at) => (system === 'Summarize.' ? at : []))).toEqual([20]);
  expect([said.length, said[20][1].match(/User: Hi/g).length, said[22].length]).toEqual([23, 20, 44]);
});
