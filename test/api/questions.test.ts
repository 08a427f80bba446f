import { Webhook } from 'standardwebhooks';
import { expect, inject, onTestFinished, test } from 'vitest';
import { account, startPortal } from '../sites/portal/portal.ts';
import { onAnAllowedPort, site } from '../support/site.ts';
import { openApi } from './server.ts';

const { url, call, client, profileWith, sweep } = await openApi();

test('a run waits for its answer, which must fit, and takes one of two', async () => {
  const { id } = await client.run('asking', { inputs: { item: 'Zoë' } });
  expect((await call(`GET /runs/${id}?wait=25`)).body).toMatchObject({
    status: 'waiting',
    ok: null,
    question: 'How many for Zoë?',
    questions: [{ node: 'ask', schema: { type: 'integer' } }],
  });
  expect((await call('GET /runs?status=waiting')).body.items).toContainEqual(expect.objectContaining({ id }));
  for (const body of [{ answer: 'many' }, {}])
    expect((await call(`POST /runs/${id}/answer`, body)).body).toMatchObject({
      status: 400,
      errors: [{ path: 'answer' }],
    });

  const replies = await Promise.all([1, 2].map((answer) => call(`POST /runs/${id}/answer`, { answer })));
  expect(replies.map(({ status }) => status).sort()).toEqual([202, 409]);
  expect(await client.wait(id)).toMatchObject({
    ok: true,
    question: null,
    result: 1 + replies.findIndex(({ status }) => status === 202),
  });
});

test('an answer finds a key that no path could carry', async () => {
  const item = '50%25 a/b?c#d';
  const { id } = await client.run('keyed', { inputs: { item } });
  expect([await client.answerByKey(item, 3), (await client.wait(id)).result]).toEqual([id, 3]);
});

test('with no answer in time a run takes error, or fails', async () => {
  const { id } = await client.start('impatient');
  await Array.fromAsync(client.events(id));
  expect(await client.get(id)).toMatchObject({
    reason: 'no_answer',
    steps: [{ via: 'error', error: { name: 'NoAnswer' } }, { node: 'second' }],
  });
  expect((await call(`POST /runs/${id}/answer`, { answer: 1 })).status).toBe(409);
});

test('a run that is cancelled while it waits asks again when it is resumed', async () => {
  const {
    id,
    questions: [old],
  } = await client.run('asking');
  expect(await client.cancel(id)).toMatchObject({ status: 'cancelled', questions: [] });
  await client.resume(id, { from: 'ask' });
  await client.wait(id);
  expect((await call(`POST /runs/${id}/answer`, { answer: 1, questionId: old.id })).status).toBe(409);
  expect((await client.wait(id, { onQuestion: () => '7' })).result).toBe(7);
});

test('branches ask side by side, and each answer must name its question', async () => {
  const { id } = await client.start('polling');
  await expect.poll(async () => (await client.get(id)).questions.length, { interval: 300 }).toBe(2);
  expect((await call(`POST /runs/${id}/answer`, { answer: 1 })).body).toMatchObject({
    status: 409,
    detail: expect.stringContaining('questionId'),
  });
  const { variables } = await client.wait(id, { onQuestion: ({ text }) => (text.includes(' a?') ? 1 : 2) });
  expect(variables.branches.map(({ result }) => result)).toEqual([1, 2]);
});

test('the example signs in with a one-time code, on the page that asked for it', async () => {
  const messages = [];
  const portal = await onAnAllowedPort((port) =>
    startPortal({ port, delayMs: 0, onCode: (message) => messages.push(message) }),
  );
  onTestFinished(portal.close);
  const guesses = ['999999'];
  const onQuestion = () => guesses.pop() ?? messages[0].slice(-6);
  const run = await client.run('sign-in-with-code', {
    inputs: { portal: portal.url },
    profile: await profileWith({ USERNAME: account.username }),
    onQuestion,
  });
  expect([run.result, run.steps.length, messages.length, portal.sessions.size]).toEqual([{ signedIn: true }, 6, 1, 1]);
});

test('webhooks are signed, and a receiver that is down at first gets its message later, under the same id', async () => {
  const secret = `whsec_${Buffer.from('a secret of some length!').toString('base64')}`;
  let isUp = false;
  const receiver = await site({ '/hook': (_request, response) => void response.writeHead(isUp ? 204 : 503).end() });
  const profile = await profileWith({ HOOK: `${receiver.url}/hook`, HOOK_SECRET: secret });
  const verified = () =>
    receiver.requests.map(({ body, headers }) => ({
      message: headers['webhook-id'],
      ...new Webhook(secret).verify(body, headers),
    }));

  const { id } = await client.run('telling', { profile, inputs: { item: 'us' } });
  await expect.poll(() => receiver.requests.length).toBeGreaterThan(0);
  expect((await client.wait(id, { onQuestion: () => 1 })).ok).toBe(true);
  await expect.poll(() => verified().some(({ type }) => type === 'run.ended')).toBe(true);
  const refused = receiver.requests.length;
  isUp = true;
  await expect
    .poll(async () => (await sweep(), receiver.requests.length), { interval: 2000, timeout: 100_000 })
    .toBe(refused + 2);

  const delivered = verified()
    .slice(refused)
    .sort((a, b) => b.type.localeCompare(a.type));
  expect(delivered).toMatchObject([
    { type: 'run.waiting', id, workflow: 'telling', status: 'waiting', ok: null, question: 'How many for us?' },
    { type: 'run.ended', id, status: 'completed', ok: true, reason: null, outcome: 'counted', question: null },
  ]);
  // The offline cloud gives its API a made-up address, and serves it at another.
  expect(delivered[0].url).toBe(`${inject('sharedStack') ? 'https://offline.invalid' : url}/#/runs/${id}`);
  expect(new Set(verified().map(({ message }) => message))).toEqual(new Set(delivered.map(({ message }) => message)));
  expect(() => new Webhook('whsec_b3RoZXI=').verify(receiver.requests[0].body, receiver.requests[0].headers)).toThrow(
    'signature',
  );
});
