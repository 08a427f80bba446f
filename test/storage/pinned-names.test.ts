// These texts are part of what users have stored. If one changes, their data can no longer be found or decrypted.
import { expect, test } from 'vitest';
import { Cipher } from '../../shared/core/cipher.ts';
import { AnswerKey } from '../../shared/storage/answer-keys.ts';
import { chatIdOf } from '../../shared/storage/chats.ts';
import { RunStore } from '../../shared/storage/run-store.ts';
import { testStorage } from '../support/engine.ts';

test("a run's encrypted values are authenticated with these texts", async () => {
  expect(new RunStore(await testStorage(), 'r1').sealedAs).toEqual({
    answer: 'an answer for run r1',
    input: "a person's input to run r1",
    request: 'the request of run r1',
    browserState: 'the browser state of run r1',
  });
});

test("a Keen agent's conversation is found by this id", () => {
  expect(chatIdOf('project', 's1', 'desk')).toBe('6c7fbe9cf0f6504103f1f895d828a46d');
});

test('an answer that comes before its question is authenticated with its key', async () => {
  const [storage, cipher] = [await testStorage(), new Cipher(Buffer.alloc(32))];
  await new AnswerKey(storage, 'k1').keep('123456', cipher);
  const [{ item }] = await storage.records.query('early-answers');
  expect(cipher.open(item.answer, 'an answer for the key k1')).toBe('123456');
});
