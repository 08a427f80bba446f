import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { rowsFile, rowsSite } from '../support/rows.ts';
import { site } from '../support/site.ts';
import { callerWith } from './callers.ts';
import { openApi } from './server.ts';

const api = await openApi();
const { client: admin, profileWith } = api;
const all = (list) => Array.fromAsync(list);
const operator = (grant) => callerWith(api, { role: 'operator', ...grant });

test("a workflow's key lists its own runs, and no cursor tells of another", async () => {
  const profile = await profileWith({ PIN: 'unseen' });
  const { client, call, actor } = await operator({ workflows: ['echo', 'ech'], profiles: [profile] });
  await admin.run('echo');
  const first = await client.run('echo', { profile });
  await admin.cancel((await admin.run('asking', { inputs: { item: 'pens' }, profile })).id);
  const second = await admin.run('echo', { profile });
  expect(first).toMatchObject({ ok: true, startedBy: actor, profile });

  const page = (await call('GET /runs?limit=1')).body;
  expect([page.items, atob(page.next)]).toMatchObject([[{ id: second.id }], `${second.createdAt}#${second.id}`]);
  expect((await call(`GET /runs?limit=1&cursor=${page.next}`)).body).toMatchObject({
    items: [{ id: first.id, startedBy: actor, profile }],
    next: null,
  });
  expect((await call('GET /runs?workflow=asking')).body).toEqual({ items: [], next: null });
  expect((await call('GET /workflows?limit=1')).body).toMatchObject({ items: [{ name: 'echo' }], next: null });
  expect((await call('GET /workflows/ech')).body.detail).toBe('There is no workflow "ech".');
});

test("a profile's key uses no other profile, not even in a branch, and sees no run that could", async () => {
  const { url, hits } = await site({ '/': () => 'ok' });
  const [own, other] = [
    await profileWith({ SITE: url, PIN: 'own-pin' }),
    await profileWith({ SITE: url, PIN: 'other-pin' }),
  ];
  const { client } = await operator({ profiles: [own] });
  const colleague = await operator({ profiles: [own] });
  expect(await all(client.profiles())).toEqual([{ name: own }]);
  await expect(client.start('echo', { profile: other })).rejects.toMatchObject({ status: 403 });

  const inputs = { payers: [own, other] };
  const confined = await client.run('payers', { inputs, profile: own });
  expect([confined.error.message, hits('/').map(({ body }) => String(body))]).toEqual([
    expect.stringContaining(`may not use the profile "${other}"`),
    ['own-pin'],
  ]);
  expect((await admin.run('payers', { inputs, profile: own })).ok).toBe(true);
  const bare = await client.run('echo');
  const idsFor = async (caller) => (await all(caller.runs())).map(({ id }) => id);
  expect([await idsFor(client), await idsFor(colleague.client)]).toEqual([[bare.id, confined.id], [confined.id]]);
});

test('an answer key neither finds nor answers a question of another run, now or later', async () => {
  const [{ client: outsider }, { client: insider }] = [
    await operator({ workflows: ['echo'] }),
    await operator({ workflows: ['keyed'] }),
  ];
  const [open, early] = [randomUUID(), randomUUID()];
  const asking = await admin.run('keyed', { inputs: { item: open } });
  expect([await outsider.answerByKey(open, 1), await insider.answerByKey(open, 2)]).toEqual([null, asking.id]);
  expect((await admin.wait(asking.id)).result).toBe(2);

  await insider.answerByKey(early, 3);
  await outsider.answerByKey(early, 4);
  const { id } = await admin.start('keyed', { inputs: { item: early } });
  await expect.poll(async () => (await admin.get(id)).result).toBe(3);
});

test("an idempotency key of another workflow's run is unused, and one of its own is the same run for every key", async () => {
  const [{ client }, { client: rotated }] = [
    await operator({ workflows: ['echo'] }),
    await operator({ workflows: ['echo'] }),
  ];
  const [taken, before] = [{ idempotencyKey: randomUUID() }, { idempotencyKey: randomUUID() }];
  const other = await admin.start('prüfung files', taken);
  const own = await client.start('echo', taken);
  expect(own).toMatchObject({ workflow: 'echo', id: expect.not.stringMatching(other.id) });
  for (const caller of [client, rotated, admin]) expect((await caller.start('echo', taken)).id).toBe(own.id);
  await expect(rotated.start('echo', { ...taken, inputs: { n: 2 } })).rejects.toMatchObject({ status: 409 });
  const { id } = await admin.start('echo', before);
  expect((await client.start('echo', before)).id).toBe(id);

  // Neither key reaches the other's run, as it has no profile.
  const [first, second] = [await operator({ profiles: ['a'] }), await operator({ profiles: ['b'] })];
  const same = { idempotencyKey: randomUUID() };
  const runs = [await first.client.start('echo', same), await second.client.start('echo', same)];
  expect(runs.map(({ startedBy }) => startedBy)).toEqual([first.actor, second.actor]);
  expect((await second.client.start('echo', same)).id).toBe(runs[1].id);
});

test("another key's upload cannot be used, and so cannot be read", async () => {
  const { client } = await operator({ workflows: ['prüfung files'] });
  const file = { name: 'a.txt', content: 'Private' };
  const refusal = client.start('prüfung files', { uploads: [await admin.upload(file)] });
  await expect(refusal).rejects.toMatchObject({ status: 400, message: expect.stringContaining('no such upload') });
  expect((await client.run('prüfung files', { uploads: [file] })).result).toEqual([['a.txt', 7]]);

  const { id } = await admin.run('echo', { uploads: [file] });
  const uploads = [(await api.call(`GET /runs/${id}/inputs`)).body.uploads[0].id];
  await expect(client.start('prüfung files', { uploads })).rejects.toThrow('no such upload');
  expect((await admin.run('prüfung files', { uploads })).ok).toBe(true);
});

test('a trace holds credentials, so only an admin gets one', async () => {
  const { id } = await admin.run('greeting', { evidence: 'full' });
  const [{ picture, trace }] = await all(admin.evidence(id));
  const { client } = await operator({});
  await expect(client.evidenceUrl(id, trace)).rejects.toMatchObject({ status: 403 });
  for (const url of [await client.evidenceUrl(id, picture), await admin.evidenceUrl(id, trace)])
    expect((await fetch(url)).status).toBe(200);
});

test('once keys keep a row from being sent twice across profiles, and do not say which run sent it', async () => {
  const portal = await rowsSite();
  const [own, other] = [await profileWith({ PIN: 'own-pin' }), await profileWith({ PIN: 'other-pin' })];
  const { client, call } = await operator({ profiles: [own] });
  const [done, lost, fresh] = ['fine', 'lost', 'new'].map((name) => `${name} ${randomUUID()}`);
  const send = (caller, profile, ids) =>
    caller.run('rows', {
      profile,
      inputs: { site: portal.url },
      uploads: [{ name: 'rows.csv', content: rowsFile(ids) }],
    });
  const earlier = await send(admin, other, [done, lost]);
  const run = await send(client, own, [done, lost, fresh]);
  expect(portal.sent()).toEqual([done, lost, fresh]);

  const items = await all(client.items(run.id));
  expect(items).toMatchObject([
    { status: 'skipped', runId: null },
    { status: 'unknown', runId: null },
    { status: 'done' },
  ]);
  expect((await admin.item(run.id, 0)).runId).toBe(earlier.id);
  const results = await (await client.download(run.id, 'results.csv')).text();
  expect(JSON.stringify([run, items, results, await all(client.events(run.id))])).not.toContain(earlier.id);
  expect((await all(client.onceKeys('rows'))).map(({ key }) => key)).toEqual([fresh]);

  const free = async (key) =>
    (await call('POST /workflows/rows/once/settle', { key, as: 'free' })).body.detail.replace(key, '…');
  expect(await free(lost)).toBe(await free('never'));
  await expect(client.settleItem(run.id, 1, 'free')).rejects.toMatchObject({ status: 403 });
  expect((await admin.item(earlier.id, 1)).status).toBe('unknown');
});
