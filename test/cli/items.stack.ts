import { randomUUID } from 'node:crypto';
import { expect, inject, test } from 'vitest';
import { user } from '../support/cli.ts';
import { tempFolder } from '../support/folders.ts';
import { rowsFile, rowsSite } from '../support/rows.ts';

test("a stack's items are listed, settled and retried from the command line", async () => {
  const site = await rowsSite();
  const ids = ['down', 'lost'].map((name) => `${name} ${randomUUID()}`);
  const file = `${tempFolder({ 'rows.csv': rowsFile(ids) })}/rows.csv`;
  const { name } = inject('sharedStack');
  const { cli: local } = user();
  const cli = (...args) => local(...args, '--stack', name, '--json');

  const { code, stderr, json } = await cli('run', 'rows', '--upload', file, '--input', `site=${site.url}`);
  expect([code, stderr]).toEqual([1, expect.stringContaining(`stepwright retry ${json.id} --stack ${name}`)]);
  expect((await cli('items', json.id)).json.map(({ status }) => status)).toEqual(['failed', 'unknown']);
  expect((await cli('once', 'done', 'rows', ids[1])).code).toBe(0);
  site.mend();
  expect((await cli('retry', json.id)).json).toMatchObject({ ok: true, items: { total: 1 } });
  expect(site.sent()).toEqual([ids[1], ids[0]]);
});
