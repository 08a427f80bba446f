import { expect, test } from 'vitest';
import { openApi } from './server.ts';

const { call, client } = await openApi();

test("a run's evidence is listed in pages or by item, and its pictures are fetched by links", async () => {
  const { id } = await client.run('greeting', { evidence: 'steps' });
  const first = (await call(`GET /runs/${id}/evidence?limit=4`)).body;
  const rest = (await call(`GET /runs/${id}/evidence?cursor=${first.next}`)).body;
  const all = [...first.items, ...rest.items];
  expect([all.map(({ node, item }) => node + item).join(' '), rest.next]).toEqual([
    'show0 press0 show1 press1 show2 press2',
    null,
  ]);
  expect(await Array.fromAsync(client.evidence(id, { item: 1, limit: 1 }))).toEqual(all.slice(2, 4));
  expect(await Array.fromAsync(client.evidence(id, { order: 'newest', from: all[4].id, limit: 4 }))).toEqual(
    all.slice(0, 5).toReversed(),
  );

  expect((await call(`GET /runs/${id}/evidence/${all[0].picture}`)).status).toBe(302);
  const picture = await fetch(await client.evidenceUrl(id, all[0].picture));
  expect(Buffer.from(await picture.bytes()).toString('hex', 0, 3)).toBe('ffd8ff');

  const refused = ['evidence/..%2Fvalues', 'evidence?item=first', 'evidence?cursor=YQ'];
  const replies = await Promise.all(refused.map((path) => call(`GET /runs/${id}/${path}`)));
  expect(replies.map(({ status }) => status)).toEqual([404, 400, 400]);
  expect((await call('POST /workflows/greeting/runs', { evidence: 'all' })).body.errors).toMatchObject([
    { path: 'evidence' },
  ]);
});
