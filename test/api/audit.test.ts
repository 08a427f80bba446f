import { randomUUID } from 'node:crypto';
import { expect, inject, test } from 'vitest';
import { InputError } from '../../shared/core/errors.ts';
import { AuditLog } from '../../shared/storage/audit-log.ts';
import { rowsFile, rowsSite } from '../support/rows.ts';
import { site } from '../support/site.ts';
import { callerWith } from './callers.ts';
import { openApi } from './server.ts';

const api = await openApi();
const { client: admin, call } = api;

/** Oldest first. A stack has the entries of other tests too. */
async function entriesBy({ name }, reader = admin) {
  return (await Array.fromAsync(reader.audit())).filter(({ by }) => by.name === name).reverse();
}
const inBrief = (entries) => entries.map(({ action, run, detail }) => [action, run, detail]);

test("what a key does is kept under the key's name, after the run and the key are gone", async () => {
  const caller = await callerWith(api, {});
  const { client } = caller;
  const [portal, answerKey, lost] = [await rowsSite(), randomUUID(), `lost ${randomUUID()}`];
  const asking = await client.run('asking', { inputs: { item: 'pens' } });
  await client.cancel(asking.id);
  await client.cancel(asking.id);
  await client.resume(asking.id, { from: 'ask' });
  await client.wait(asking.id);
  await expect(client.answer(asking.id, 'many')).rejects.toMatchObject({ status: 400 });
  await client.answer(asking.id, 918273645);
  await client.wait(asking.id);
  await client.delete(asking.id);

  const keyed = await client.run('keyed', { inputs: { item: answerKey } });
  await client.answerByKey(answerKey, 918273645);
  const uploads = [{ name: 'rows.csv', content: rowsFile([lost, `${lost} too`]) }];
  const rows = await client.run('rows', { inputs: { site: portal.url }, uploads });
  await client.settleItem(rows.id, 0, 'free');
  await client.settleKey('rows', `${lost} too`, 'done');
  const retry = await client.retry(rows.id);
  expect((await client.wait(retry.id)).startedBy).toEqual(caller.actor);
  await api.keys.revoke(caller.id);

  const entries = await entriesBy(caller);
  expect(inBrief(entries)).toEqual([
    ['cancel', asking.id, 'Cancelled the run'],
    ['resume', asking.id, 'Resumed the run from ask'],
    ['answer', asking.id, 'Answered ask'],
    ['delete', asking.id, 'Deleted the run'],
    ['answer', keyed.id, 'Answered by answer key'],
    ['settle', rows.id, `Settled line 3 of rows (${lost}) as free`],
    ['settle', rows.id, `Settled the once key ${lost} too as done`],
    ['retry', rows.id, 'Retried the failed and pending items'],
  ]);
  for (const entry of entries) expect(entry).toMatchObject({ by: caller.actor, isConfirmed: true });
  expect(JSON.stringify(entries)).not.toMatch(new RegExp(`918273645|${answerKey}|${caller.key}`));

  const first = (await call(`GET /audit?run=${asking.id}&limit=3`)).body;
  const second = (await call(`GET /audit?run=${asking.id}&cursor=${first.next}`)).body;
  expect([...first.items, ...second.items]).toEqual(entries.slice(0, 4).reverse());
  expect((await call(`GET /audit?run=${rows.id.slice(0, 8)}&action=retry`)).body.items).toEqual(entries.slice(-1));
  expect((await call(`GET /audit?run=${rows.id}&workflow=asking`)).body.items).toEqual([]);
  const limited = await callerWith(api, { workflows: ['keyed'] });
  expect(await entriesBy(caller, limited.client)).toEqual([entries[4]]);
});

test('an edit is kept with what it touched and without its text, and a stack refuses it', async () => {
  const caller = await callerWith(api, { workflows: ['echo', 'fresh'] });
  const edits = [{ op: 'set', path: ['description'], value: 'Private words' }];
  const replies = [
    await caller.call('PATCH /workflows/echo/source', { edits }),
    await caller.call('POST /workflows', { name: 'fresh' }),
    await caller.call('POST /workflows', { name: 'beyond' }),
  ];
  const entries = (await entriesBy(caller, caller.client)).map(({ action, workflow, detail }) => [
    action,
    workflow,
    detail,
  ]);
  expect([replies.map(({ status }) => status), entries]).toEqual(
    inject('sharedStack')
      ? [[409, 409, 403], []]
      : [
          [200, 204, 403],
          [
            ['edit', 'echo', 'Changed description'],
            ['edit', 'fresh', 'Made the workflow fresh'],
          ],
        ],
  );
});

test('an entry is there before its work, and stays unconfirmed if the work breaks off', async () => {
  const by = { kind: 'cli', name: randomUUID() };
  const record = (detail, work) => new AuditLog(api.storage).record({ by, action: 'edit', detail }, work);
  const states = async () => (await entriesBy(by)).map(({ detail, isConfirmed }) => [detail, isConfirmed]);
  expect(await record('Done', states)).toEqual([['Done', false]]);
  await expect(record('Refused', () => Promise.reject(new InputError('No.')))).rejects.toThrow('No.');
  await expect(record('Broken', () => Promise.reject(new Error('Cut off.')))).rejects.toThrow('Cut off.');
  expect(await states()).toEqual([
    ['Done', true],
    ['Broken', false],
  ]);
});

test('an admin sets credentials that a run then sends, and no response has their values', async () => {
  const { url, hits } = await site({ '/': () => 'ok' });
  const [profile, pin] = [randomUUID(), 'pin-"ü"-xyzzy'];
  const caller = await callerWith(api, { profiles: [profile] });
  const path = `/profiles/${profile}/credentials`;
  const replies = [
    await caller.call(`GET ${path}`),
    await caller.call(`PUT ${path}/site`, { value: url, plain: true }),
    await caller.call(`PUT ${path}/PIN`, { value: 'an older one' }),
    await caller.call(`PUT ${path}/PIN`, { value: pin, origins: [`${url}/login`] }),
    await caller.call(`PUT ${path}/PIN`, { value: pin, totp: true }),
    await caller.call(`PUT ${path}/PIN`, { value: pin, origins: ['portal'] }),
    await caller.call(`PUT ${path}/PIN`, `{"value": ${pin}}`),
    await caller.call(`PUT ${path}/PIN`, { value: '' }),
    await caller.call(`PUT ${path}/1st`, { value: pin }),
    await call('PUT /profiles/-/credentials/PIN', { value: pin }),
    await caller.call(`GET ${path}/PIN`),
    await caller.call(`DELETE ${path}/NONE`),
    await caller.call(`GET ${path}`),
  ];
  expect(replies.map(({ status }) => status)).toEqual([
    200, 204, 204, 204, 400, 400, 400, 400, 400, 400, 404, 404, 200,
  ]);
  expect(replies.at(-1).body.items.toSorted((a, b) => a.key.localeCompare(b.key))).toEqual([
    { key: 'PIN', totp: false, plain: false, origins: [url] },
    { key: 'SITE', totp: false, plain: true, origins: [] },
  ]);
  const run = await caller.client.run('payers', { inputs: { payers: [profile] } });
  expect(hits('/').map(({ body }) => String(body))).toEqual([pin]);

  for (const key of ['PIN', 'SITE']) await caller.client.removeCredential(profile, key);
  expect(await Array.fromAsync(caller.client.profiles())).toEqual([]);
  const entries = await entriesBy(caller, caller.client);
  expect(entries.map(({ action, profile, detail }) => [action, profile, detail])).toEqual(
    ['Set SITE', 'Set PIN', 'Set PIN', 'Removed PIN', 'Removed SITE'].map((detail) => ['credentials', profile, detail]),
  );
  expect(JSON.stringify([replies, run, entries])).not.toContain('xyzzy');
});
