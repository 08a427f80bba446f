import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { rowsFile, rowsSite } from '../support/rows.ts';
import { openApi } from './server.ts';

const { call, client } = await openApi();

test('items are listed, searched, settled and retried, and no row is sent twice unasked', async () => {
  const site = await rowsSite();
  const tag = randomUUID();
  const ids = ['fine', 'down', 'lost/Ä?', 'bad', 'lost-too'].map((name) => `${name} ${tag}`);
  const uploads = [{ name: 'rows.csv', content: rowsFile(ids) }];
  const { id, ...run } = await client.run('rows', { inputs: { site: site.url }, uploads });
  expect(run).toMatchObject({ status: 'completed', ok: false, items: { done: 1, failed: 1, unknown: 2, rejected: 1 } });
  const listed = async (ok) => (await call(`GET /runs?workflow=rows&ok=${ok}`)).body.items.map((each) => each.id);
  expect([await listed(false), await listed(true)]).toEqual([
    expect.arrayContaining([id]),
    expect.not.arrayContaining([id]),
  ]);

  const first = (await call(`GET /runs/${id}/items?status=unknown&limit=1`)).body;
  const second = (await call(`GET /runs/${id}/items?status=unknown&cursor=${first.next}`)).body;
  expect([...first.items, ...second.items].map(({ index, line }) => [index, line])).toEqual([
    [2, 5],
    [4, 7],
  ]);
  const lines = async (filter) => (await Array.fromAsync(client.items(id, filter))).map(({ line }) => line);
  expect([await lines({ search: 'LOST/ä' }), await lines({ search: 'r-fine' }), await lines({ from: 3 })]).toEqual([
    [5],
    [3],
    [6, 7],
  ]);
  expect((await call(`GET /runs/${id}/items/1`)).body).toMatchObject({
    row: { id: ids[1], amount: 1 },
    steps: [{ node: 'open', error: { message: 'The form is down.' } }],
  });

  const refused = [
    await call(`GET /runs/${id}/items?status=lost`),
    await call('GET /runs?ok=no'),
    await call(`POST /runs/${id}/items/2/settle`, { as: 'gone' }),
    await call(`GET /runs/${id}/items/5`),
    await call(`GET /runs/${id}/items/first`),
    await call('POST /workflows/rows/once/settle', { key: 'none', as: 'done' }),
    await call(`POST /runs/${id}/items/0/settle`, { as: 'free' }),
  ];
  expect(refused.map(({ status }) => status)).toEqual([400, 400, 400, 404, 404, 404, 409]);

  // Other tests of a stack have keys in this workflow too.
  const keys = [];
  for (let cursor = ''; cursor !== null;) {
    const { body } = await call(`GET /workflows/rows/once?state=unknown&limit=1${cursor && `&cursor=${cursor}`}`);
    keys.push(...body.items.map(({ key }) => key).filter((key) => key.includes(tag)));
    cursor = body.next;
  }
  expect(keys).toEqual([ids[4], ids[2]]);
  await client.settleKey('rows', ids[2], 'done');
  expect((await call(`POST /runs/${id}/items/4/settle`, { as: 'free' })).body.status).toBe('failed');
  expect(await (await client.download(id, 'results.csv')).text()).toContain(`${ids[2]},1,done`);

  site.mend();
  const retry = await client.wait((await call(`POST /runs/${id}/retry`)).body.id);
  expect(retry).toMatchObject({ ok: true, retryOf: id, items: { total: 2, done: 2 } });
  expect(site.sent()).toEqual([ids[0], ids[2], ids[4], ids[1], ids[4]]);
  await expect(client.retry(id)).rejects.toMatchObject({ status: 409, message: expect.stringContaining(retry.id) });
});

test('a batch that has stopped resumes without a node', async () => {
  const site = await rowsSite();
  const ids = Array.from({ length: 6 }, () => `down ${randomUUID()}`);
  const uploads = [{ name: 'rows.csv', content: rowsFile(ids) }];
  const { id, reason } = await client.run('rows', { inputs: { site: site.url }, uploads });
  expect(reason).toBe('batch_stopped');
  site.mend();
  await client.resume(id);
  expect([(await client.wait(id)).ok, site.sent()]).toEqual([true, ids]);
});
