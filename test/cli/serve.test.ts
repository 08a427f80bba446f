import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { Client } from 'stepwright/client';
import { expect, onTestFinished, test } from 'vitest';
import { LocalTriggers } from '../../shared/runtime/local/serve/local-triggers.ts';
import { readStoredWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
import { startPortal } from '../sites/portal/portal.ts';
import { repository, user, workflowFolder } from '../support/cli.ts';
import { TestClock } from '../support/clock.ts';
import { curl } from '../support/curl.ts';
import { testHome } from '../support/engine.ts';
import { filesUnder, tempFolder, writeFiles } from '../support/folders.ts';
import { site } from '../support/site.ts';
import { bundleOf, inARow, output, workflowFiles } from '../support/workflows.ts';

async function serve(me, folder, ...flags) {
  const server = me.start(['serve', folder, '--port', '0', '--json', '--allow-host', '127.0.0.1', ...flags]);
  await expect.poll(() => server.output.stdout).toContain('\n');
  const { url, key = 'given' } = JSON.parse(server.output.stdout);
  const stop = (signal) => (server.child.kill(signal), server.done);
  return {
    url,
    key,
    stop,
    output: server.output,
    client: new Client({ url, key }),
    workflow: folder.split('/').at(-1),
  };
}
const answered = { ...output, result: '${variables.answer}' };

test('runs go on after serve is killed and started again', async () => {
  let isBack = false;
  const server = await site({ '/': () => (isBack ? 'Read' : undefined) });
  const nodes = inARow({
    early: { type: 'condition', if: '${dictionary.site}', else: 'ask' },
    read: { exec: () => Http.get(dictionary.site, { timeout: 100_000 }), idempotent: true },
    rest: { type: 'wait', for: 1, next: 'done' },
    ask: { type: 'ask', question: 'Go on?' },
    done: answered,
  });
  const [me, folder] = [user(), workflowFolder({ nodes })];
  const first = await serve(me, folder);
  const asking = await first.client.run(first.workflow);
  const reading = await first.client.start(first.workflow, { inputs: { site: server.url } });
  await expect.poll(() => server.requests.length).toBe(1);
  await first.stop('SIGKILL');

  isBack = true;
  const { client, stop } = await serve(me, folder);
  expect(await client.wait(reading.id)).toMatchObject({ ok: true, response: 'Read' });
  expect((await client.wait(asking.id, { onQuestion: () => 'Yes' })).result).toBe('Yes');
  expect([(await stop('SIGINT')).code, fs.readdirSync(me.tmp)]).toEqual([130, []]);
});

test('serve refuses a foreign Host or Origin, a link that was tampered with, and a flood', async () => {
  const { url, key } = await serve(user(), workflowFolder({ nodes: { done: output } }));
  const authorization = `Bearer ${key}`;
  const statusOf = async (headers) =>
    (await once(http.get(`${url}/v1/runs`, { headers: { authorization, ...headers } }), 'response'))[0].resume()
      .statusCode;
  const headers = [
    {},
    { origin: url },
    { host: 'localhost' },
    { host: 'evil.example' },
    { host: '127.0.0.1.evil.example' },
    { origin: 'https://evil.example' },
    { origin: 'null' },
  ];
  expect(await Promise.all(headers.map(statusOf))).toEqual([200, 200, 200, 403, 403, 403, 403]);

  const upload = await (
    await fetch(`${url}/v1/uploads`, { method: 'POST', headers: { authorization }, body: '{"name":"a","size":2}' })
  ).json();
  const tries = [
    fetch(upload.url, { method: 'PUT', body: 'abc' }),
    fetch(`${upload.url.slice(0, -6)}AAAAAA`, { method: 'PUT', body: 'ab' }),
    fetch(upload.url),
  ];
  expect((await Promise.all(tries)).map(({ status }) => status)).toEqual([403, 403, 403]);

  const flood = () =>
    Promise.all(Array.from({ length: 150 }, () => fetch(`${url}/v1/runs`).then((response) => response.json())));
  await expect
    .poll(async () => (await flood()).find(({ status }) => status === 429))
    .toMatchObject({ title: 'Too Many Requests' });
});

test('keys are stored hashed, and one that is revoked stops at once', async () => {
  const me = user({ STEPWRIGHT_API_KEY: 'given' });
  const { url } = await serve(me, workflowFolder({ nodes: { done: output } }));
  const statusWith = async (key) =>
    (await fetch(`${url}/v1/runs`, { headers: { authorization: `Bearer ${key}` } })).status;
  const key = (await me.cli('key', 'create', 'Büro')).stdout.trim();
  const [listed] = (await me.cli('key', 'list')).json;
  expect([await statusWith(key), await statusWith('given'), listed.name]).toEqual([200, 200, 'Büro']);
  expect(filesUnder(me.home).filter((file) => fs.readFileSync(file).includes(key.slice(-64)))).toEqual([]);
  expect([
    (await me.cli('key', 'revoke', listed.id)).code,
    await statusWith(key),
    (await me.cli('key', 'revoke', listed.id)).code,
  ]).toEqual([0, 401, 2]);
});

test('serve follows edits to a workflow, runs no broken one, and refuses a port that is taken', async () => {
  const [me, folder] = [user(), workflowFolder({ nodes: { done: { ...output, result: 1 } } })];
  const { client, workflow, url } = await serve(me, folder);
  writeFiles(folder, workflowFiles({ nodes: { done: { ...output, result: 2 } } }));
  expect((await client.run(workflow)).result).toBe(2);
  expect(await me.cli('serve', folder, '--port', new URL(url).port)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Choose another with --port'),
  });
  writeFiles(folder, { 'workflow.yaml': 'nodes: { done: { type: outptu } }' });
  await expect(client.run(workflow)).rejects.toMatchObject({
    status: 409,
    message: expect.stringContaining('workflow.yaml:1'),
  });
  expect((await me.cli('serve', `${folder}/none`)).code).toBe(2);
  const restarted = await serve(user(), folder);
  expect((await restarted.client.workflow(workflow)).errors).toMatchObject([{ path: ['nodes', 'done', 'type'] }]);
});

test('serve --triggers starts one run for a file in the inbox, also across a restart', async () => {
  const triggers = [
    { upload: 'in/', inputs: { name: '${event.name}' } },
    { upload: '', enabled: false },
  ];
  const [me, folder] = [
    user(),
    workflowFolder({
      triggers,
      nodes: { read: { exec: () => Files.readFileSync(`uploads/${dictionary.name}`, 'utf8') } },
    }),
  ];
  const responses = async ({ client }) =>
    Promise.all(
      (await Array.fromAsync(client.runs({ status: 'completed' }))).map(
        async ({ id }) => (await client.get(id)).response,
      ),
    );
  const first = await serve(me, folder, '--triggers');
  writeFiles(me.home, {
    'inbox/in/été + 100%.csv': 'First',
    'inbox/other/a.csv': 'Other',
    'inbox/in/.DS_Store': 'Clutter',
  });
  await expect.poll(() => responses(first), { interval: 300 }).toEqual(['First']);
  await first.stop('SIGTERM');
  writeFiles(me.home, { 'inbox/in/z.csv': 'Second' });
  const second = await serve(me, folder, '--triggers');
  await expect.poll(() => responses(second), { interval: 300 }).toEqual(['Second', 'First']);
  expect(await Array.fromAsync(second.client.runs())).toHaveLength(2);
});

test("a local schedule fires at its zone's time, and once for all the times that it has missed", async () => {
  const bundle = bundleOf(
    workflowFiles({
      triggers: [{ schedule: '0 2 * * *', timezone: 'Asia/Tokyo', inputs: { at: '${event.time}' } }],
      nodes: { done: output },
    }),
  );
  const clock = new TestClock('2026-01-04T16:00Z');
  const [home, started] = [await testHome({ clock }), []];
  const triggers = new LocalTriggers(
    { stores: home, start: async (_bundle, { inputs }) => started.push(inputs.at) },
    home.folder,
    expect.unreachable,
  );
  for (const now of ['04T16:59', '04T17:00', '04T17:01', '09T00:00', '09T00:01']) {
    await clock.skip(Date.parse(`2026-01-${now}:01Z`) - clock.now());
    await triggers.poll([{ bundle, workflow: readStoredWorkflow(bundle) }]);
  }
  expect(started).toEqual(['2026-01-04T17:00:00.000Z', '2026-01-05T17:00:00.000Z']);
});

test('every curl line in the docs works', async () => {
  const messages = [];
  const portal = await startPortal({ delayMs: 0, onCode: (message) => messages.push(message) });
  onTestFinished(portal.close);
  const { url, key } = await serve(user(portal.credentials), `${repository}/workflows`);
  const docs = [`${repository}/README.md`, ...filesUnder(`${repository}/docs`)].map((file) =>
    fs.readFileSync(file, 'utf8'),
  );
  const lines = docs.flatMap((text) => text.replaceAll('\\\n', '').split('\n')).filter((line) => /\bcurl\b/.test(line));
  const [cwd, env] = [tempFolder({ 'wanted.txt': 'INV-102\n' }), { API: url, KEY: key, PORTAL: portal.url }];

  const replies = [];
  for (const line of lines) {
    const stdout = await curl(line, { cwd, env: { ...env, CODE: messages[0]?.slice(-6) } });
    const reply = JSON.parse(stdout || '{}');
    replies.push(reply);
    // As the reader does, from one reply to the next line.
    Object.assign(env, reply.url ? { UPLOAD: reply.id, UPLOAD_URL: reply.url } : reply.steps && { RUN: reply.id });
  }
  expect(replies.flatMap(({ status, result }) => (status ? [[status, result]] : []))).toEqual([
    ['completed', { owedCents: 22_950, unpaid: ['INV-102', 'INV-103'] }],
    ['running', null],
    ['completed', { fetched: ['INV-102'] }],
    ['waiting', null],
    ['completed', { signedIn: true }],
  ]);
  expect(fs.readFileSync(`${cwd}/INV-102.pdf`, 'latin1')).toMatch(/^%PDF/);
});
