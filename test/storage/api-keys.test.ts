import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { ApiKeys } from '../../shared/storage/api-keys.ts';
import { testStorage } from '../support/engine.ts';

test("only a key with no limit has the plain hash that release 0.1.0 takes for an admin's", async () => {
  const storage = await testStorage();
  const keys = new ApiKeys(storage);
  const grants = [
    {},
    { role: 'viewer' },
    { workflows: ['a'] },
    { profiles: ['a'] },
    { expiresAt: '2099-01-01T00:00:00.000Z' },
  ];
  const isPlain = [];
  for (const grant of grants) {
    const { id, key } = await keys.create('test', grant);
    expect(await keys.find(key)).toMatchObject({ id, ...grant });
    const { hash } = await storage.records.get({ partition: 'api-keys', sort: id });
    isPlain.push(hash === createHash('sha256').update(key).digest('hex'));
  }
  expect(isPlain).toEqual([true, false, false, false, false]);
});
