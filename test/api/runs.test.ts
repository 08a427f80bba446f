import { randomUUID } from 'node:crypto';
import { Validator } from '@seriousme/openapi-schema-validator';
import { ApiError } from 'stepwright/client';
import { describe, expect, test } from 'vitest';
import { neverAnswers, site } from '../support/site.ts';
import { openApi } from './server.ts';

const { call, client, document, keys } = await openApi();
const echoes = async () => (await Array.fromAsync(client.runs({ workflow: 'echo' }))).map(({ id }) => id);

test('the OpenAPI document is valid, and needs no key', async () => {
  expect(await new Validator().validate(document)).toEqual({ valid: true });
});

test('workflows are listed in pages, with their inputs, graph, version and triggers', async () => {
  const first = (await call('GET /workflows?limit=1')).body;
  const second = (await call(`GET /workflows?limit=1&cursor=${first.next}`)).body;
  expect([first.items[0].name, second.items]).toEqual(['asking', [(await call('GET /workflows/echo')).body]]);
  expect(second.items[0]).toMatchObject({
    inputs: { type: 'object' },
    graph: { start: 'main' },
    triggers: [{ every: '15m' }],
  });
  expect((await client.workflow('asking')).graph.nodes[1]).toEqual({
    key: 'ask',
    name: 'ask',
    detail: 'How many for ${variables.item}?',
    type: 'ask',
    scripted: false,
    model: 'never',
    edges: [{ to: 'done', kind: 'next' }],
  });
});

test('a run is started, waited for, read and deleted', async () => {
  const request =
    '{"inputs":{"n":"2","id":12345678901234567890},"message":"Grüezi","cookies":{"a":"b"},"sessionId":"s","userId":"u","userEmail":"e"}';
  const started = await call('POST /workflows/echo/runs', `\uFEFF${request}\r\n`, {
    'content-type': 'application/x-www-form-urlencoded',
  });
  const { id } = started.body;
  expect([started.status, started.headers.get('location')]).toEqual([202, `/v1/runs/${id}`]);
  await client.wait(id);
  expect((await call(`GET /runs/${id}?wait=25`)).body).toMatchObject({
    ok: true,
    message: 'Grüezi',
    result: { n: 2, id: '12345678901234567890', session: ['s', 'u', 'e'], cookies: { a: 'b' } },
  });
  expect([
    (await call(`POST /runs/${id}/cancel`)).status,
    (await call(`POST /runs/${id}/resume`, { from: 'main' })).status,
  ]).toEqual([409, 409]);
  expect([(await call(`DELETE /runs/${id}`)).status, (await call(`GET /runs/${id}`)).status]).toEqual([204, 404]);
});

test('wait gives 200 when the run has ended, and 202 when the time is up; such a run can be cancelled and resumed', async () => {
  const server = await site({ '/': () => (server.requests.length > 1 ? 'Filed' : neverAnswers()) });
  const {
    status,
    body: { id },
  } = await call('POST /workflows/echo/runs?wait=1', { inputs: { site: server.url } });
  await expect.poll(() => server.requests.length).toBe(1);
  expect([status, (await call(`DELETE /runs/${id}`)).status]).toEqual([202, 409]);
  expect(await call(`POST /runs/${id}/cancel?wait=25`)).toMatchObject({
    status: 200,
    body: { reason: 'user_requested' },
  });
  expect((await call(`POST /runs/${id}/resume`, { from: 'mian' })).body.errors).toEqual([
    { path: 'from', message: expect.stringContaining('"main"') },
  ]);
  expect(await call(`POST /runs/${id}/resume?wait=25`, { from: 'main', latest: true })).toMatchObject({
    status: 200,
    body: { ok: true },
  });
});

test('runs are listed newest first, filtered and in pages', async () => {
  const ids = [];
  for (let count = 0; count < 3; count++) ids.unshift((await client.run('echo')).id);
  const first = (await call('GET /runs?workflow=echo&status=completed&limit=2')).body;
  const second = (await call(`GET /runs?workflow=echo&status=completed&limit=1&cursor=${first.next}`)).body;
  expect([...first.items, ...second.items].map(({ id }) => id)).toEqual(ids);
  expect((await call('GET /runs?workflow=echo&status=queued')).body.items).toEqual([]);
});

test('events come oldest first, as they happen, and a filter for chat shows no log', async () => {
  const { id } = await client.start('echo', { inputs: { n: 120 } });
  const chat = await Array.fromAsync(client.events(id, { type: 'chat.' }));
  expect(chat.map(({ type, text }) => `${type} ${text}`)).toEqual(
    Array.from({ length: 120 }, (_, line) => `chat.out Line ${line}`),
  );
  const { items, next } = (await call(`GET /runs/${id}/events?after=242`)).body;
  expect([items.map(({ seq, type }) => [seq, type]), next]).toEqual([
    [
      [243, 'step.completed'],
      [244, 'run.ended'],
    ],
    null,
  ]);
});

test('a field over 1 MB is a link, which the client follows; a script cannot forge one', async () => {
  const run = await client.run('large');
  expect([run.variables.text.length, run.response.text.length, run.result]).toEqual([
    2_000_000,
    2_000_000,
    { $url: 'http://127.0.0.1:1/' },
  ]);
  const { body } = await call(`GET /runs/${run.id}`);
  expect([body.linked.sort(), Object.keys(body.variables), body.dictionary.text.length]).toEqual([
    ['response', 'variables'],
    ['$url'],
    400_000,
  ]);
});

describe('an Idempotency-Key', () => {
  test('gives one run for twenty requests at once, and 409 for another body or after the run is deleted', async () => {
    const [server, headers] = [await site(), { 'idempotency-key': randomUUID() }];
    const before = await echoes();
    const bodies = [
      { inputs: { site: server.url, n: 0 }, message: 'Once' },
      { message: 'Once', inputs: { n: 0, site: server.url } },
    ];
    const replies = await Promise.all(
      Array.from({ length: 20 }, (_, index) => call('POST /workflows/echo/runs', bodies[index % 2], headers)),
    );
    const { id } = replies[0].body;
    expect(replies.map(({ status, body }) => [status, body.id])).toEqual(Array(20).fill([202, id]));
    expect((await client.wait(id)).ok).toBe(true);
    expect((await call('POST /workflows/echo/runs?wait=1', bodies[0], headers)).body).toMatchObject({ id, ok: true });
    expect([server.requests.length, await echoes()]).toEqual([1, [id, ...before]]);
    expect(await Array.fromAsync(client.events(id, { type: 'run.started' }))).toHaveLength(1);

    const others = [
      await call('POST /workflows/echo/runs', {}, headers),
      await call('POST /workflows/asking/runs', bodies[0], headers),
    ];
    await client.delete(id);
    expect(
      [...others, await call('POST /workflows/echo/runs', bodies[0], headers)].map(({ status }) => status),
    ).toEqual([409, 409, 409]);
  });

  test('is not used up by a request that is refused', async () => {
    const idempotencyKey = randomUUID();
    await expect(client.run('echo', { inputs: { n: 'many' }, idempotencyKey })).rejects.toSatisfy(
      (error) => error instanceof ApiError && error.errors[0].path === 'inputs.n',
    );
    expect((await client.run('echo', { idempotencyKey })).ok).toBe(true);
  });
});

test('bad requests get their status and a problem that names each bad field, and start nothing', async () => {
  const start = 'POST /workflows/echo/runs';
  const revoked = await keys.create('old');
  await keys.revoke(revoked.id);
  const { key: valid } = await keys.create('valid');
  const cases = [
    [400, [start, '{"inputs":']],
    [400, [start, Uint8Array.of(0x22, 0xe9, 0x22)]],
    [400, [start, `{"inputs":{"deep":${'['.repeat(5000)}${']'.repeat(5000)}}}`]],
    [400, [start, []], ''],
    [400, [start, { uploads: { length: { toString: 1 } } }], ''],
    [400, [start, { input: {}, cookies: { a: 1 }, inputs: [] }], 'cookies.a', 'input', 'inputs'],
    [400, [start, { inputs: { n: 1.5 } }], 'inputs.n'],
    [400, [start, { inputs: { id: 'x'.repeat(1_600_000) } }], 'inputs'],
    [400, [start, { message: 'x'.repeat(400_000) }], 'message'],
    [400, [start, { profile: 'none' }], 'profile'],
    [400, [start, { entry: 'none' }], 'entry'],
    [400, [start, { uploads: ['/etc/hostname'] }], 'uploads.0'],
    [400, [start, {}, { 'idempotency-key': 'k'.repeat(256) }], 'Idempotency-Key'],
    [400, [`${start}?wait=26`], 'wait'],
    [400, ['GET /runs?state=failed&status=done'], 'state', 'status'],
    [400, ['GET /runs?cursor=abc'], 'cursor'],
    [400, ['POST /uploads', { name: '', size: 1e9 }], 'name', 'size'],
    [413, [start, { message: 'x'.repeat(2_200_000) }]],
    ...['', 'Bearer wrong', `Bearer ${revoked.key}`, `Bearer ${valid.slice(0, -8)}00000000`].map((authorization) => [
      401,
      [start, {}, { authorization }],
    ]),
    [401, ['GET /nothing', undefined, { authorization: '' }]],
    ...[
      'POST /workflows/ecko/runs',
      'GET /workflows/..%2Fecho',
      'GET /runs/none',
      'GET /runs/%00/events',
      'POST /runs/none/cancel',
      'GET /nothing',
    ].map((request) => [404, [request]]),
  ];
  const before = await echoes();
  for (const [status, request, ...paths] of cases) {
    const { body } = await call(...request);
    expect([request[0], body.status, (body.errors ?? []).map(({ path }) => path).sort()], body.detail).toEqual([
      request[0],
      status,
      paths,
    ]);
  }
  expect(await echoes()).toEqual(before);
});
