import { expect, test } from 'vitest';
import { digest } from '../../shared/storage/table.ts';
import { testRuntime } from '../support/runtime.ts';

test('a secret answer that is refused is not said back, and nor are its keys', async () => {
  const { start, answer } = await testRuntime();
  const properties = { pin: { type: 'string', pattern: '^\\d{6}$' } };
  const schema = { type: 'object', properties, additionalProperties: false };
  const { store, ended } = await start({ nodes: { ask: { type: 'ask', question: 'Code?', secret: true, schema } } });
  await expect.poll(async () => (await store.run()).status).toBe('waiting');
  for (const wrong of ['hunter2', { pin: 'hunter2' }, { hunter2: 1 }]) {
    const { message } = await answer(store, { answer: wrong }).catch((error) => error);
    expect(message).toMatch(/does not fit the question: (a part of )?it (must be (object|6 digits)|is not allowed)\.$/);
    expect(message).not.toContain('hunter2');
  }
  await answer(store, { answer: { pin: '123456' } });
  expect((await ended).status).toBe('completed');
});

test('a secret answer that came before its question does not outlive its run', async () => {
  const { run, answerByKey, stores, name } = await testRuntime();
  await answerByKey(name, 'hunter2');
  const { status } = await run({ nodes: { ask: { type: 'ask', question: 'Code?', secret: true, key: name } } });
  const early = await stores.storage.records.query('early-answers', { prefix: digest(name) });
  expect([status, early.filter(({ item }) => item.answer)]).toEqual(['completed', []]);
});
