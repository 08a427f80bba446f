import { expect, test } from 'vitest';
import { runNode, runWorkflow } from '../../shared/testing/index.ts';
import { workflowFolder } from '../support/cli.ts';
import { site } from '../support/site.ts';
import { inARow } from '../support/workflows.ts';

const sending = () =>
  workflowFolder({
    nodes: inARow({
      ask: { type: 'ask', question: 'Which claim?' },
      judge: { type: 'llm', prompts: [{ role: 'user', content: 'Judge ${variables.answer}' }] },
      pause: { type: 'wait', for: '2d' },
      send: {
        props: { id: '${variables.answer}', verdict: '${variables.output}' },
        exec: async ({ id, verdict }) => {
          const body = JSON.stringify({ verdict, day: new Date().toISOString().slice(0, 10), key: '##KEY##' });
          const reply = await Http.send({ url: `${dictionary.site}/claims/${id}`, method: 'POST', body });
          return { reply: [reply.status, reply.body] };
        },
      },
      done: { type: 'output', result: '${variables.reply}' },
    }),
  });

test('runWorkflow uses the routes, model, answers and date of the test, and reaches no site', async () => {
  const [real, folder] = [await site(), sending()];
  const options = {
    inputs: { site: real.url },
    credentials: { KEY: 'not-a-real-key' },
    answers: ['C-7'],
    model: ({ text }) => `${text}: fine`,
    date: '2030-01-01T09:00Z',
  };
  expect(
    await runWorkflow(folder, { ...options, routes: { 'POST /claims/:id': (_, { id }) => ({ id }) } }),
  ).toMatchObject({
    path: ['ask', 'judge', 'pause', 'send', 'done'],
    result: [200, '{"id":"C-7"}'],
    submitted: [{ node: 'send', fields: { verdict: 'Judge C-7: fine', day: '2030-01-03', key: 'not-a-real-key' } }],
  });
  expect(await runWorkflow(folder, options)).toMatchObject({ result: { 0: 404 }, requests: [{ isRouted: false }] });
  expect(await runWorkflow(folder, { ...options, answers: [] })).toMatchObject({ reason: 'no_answer' });
  const routes = { '/*': () => expect.unreachable('from the route') };
  await expect(runWorkflow(folder, { ...options, routes })).rejects.toThrow('from the route');
  expect(real.requests).toEqual([]);
});

test('runNode runs one node of a batch on a page, and stops', async () => {
  const form = (action, ...labels) =>
    `<form method=post action=${action}>${labels.map((label) => `<label>${label} <input name="${label}"></label>`).join('')}<button>Continue</button></form>`;
  const { to, error, submitted } = await runNode('workflows/file-claims', 'fill_claim', {
    inputs: { portal: 'https://portal.example' },
    item: { id: 'C-1', member: '007', date: '2026-01-05', amount: 12.5 },
    url: 'https://portal.example/',
    routes: {
      'GET /': '<h1>Home</h1>',
      'GET /claims/new': form('/member', 'Claim number', 'Member id'),
      'POST /member': form('/service', 'Date of service', 'Amount'),
      'POST https://portal.example/service': '<h1>New claim: review</h1>',
    },
  });
  expect([to, error, submitted.map(({ fields }) => fields)]).toEqual([
    'submit_claim',
    null,
    [
      { 'Claim number': 'C-1', 'Member id': '007' },
      { 'Date of service': '2026-01-05', Amount: '12.50' },
    ],
  ]);
});
