// `ask`, `answer`, `trigger` and webhooks, with no server.
import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { repository, user, workflowFolder } from '../support/cli.ts';
import { writeFiles } from '../support/folders.ts';
import { site } from '../support/site.ts';
import { startOnATerminal } from '../support/terminal.ts';
import { inARow, output } from '../support/workflows.ts';

const ask = { type: 'ask', question: 'Code?', schema: { type: 'string', pattern: '^\\d+$' } };
const answered = { ...output, result: '${variables.answer}' };

test('with no terminal, run exits 3 at each question, and answer goes on like run', async () => {
  const { cli, start } = user();
  const nodes = inARow({ ask, more: { type: 'ask', question: 'After ${variables.answer}?' }, done: answered });
  const waiting = await start(['run', workflowFolder({ nodes }), '--json']).done;
  const { id } = waiting.json;
  expect([waiting.code, waiting.json.status, waiting.stderr]).toEqual([
    3,
    'waiting',
    expect.stringContaining(`stepwright answer ${id} ANSWER`),
  ]);
  expect([(await cli('resume', id)).code, await cli('answer', id, 'soon')]).toMatchObject([
    3,
    { code: 2, stderr: expect.stringContaining('it must be 1 or more digits') },
  ]);
  expect(await cli('answer', id, '007', '--json')).toMatchObject({ code: 3, json: { question: 'After 007?' } });
  expect(await cli('answer', id, '{"rows":[1]}')).toMatchObject({ code: 0, json: { rows: [1] } });
  expect((await cli('answer', id, '1')).code).toBe(2);
});

test('a run with a page open stays, and takes the answer of another process', async () => {
  const { start, cli } = user();
  const nodes = inARow({
    open: { run: async ({ page }) => void (await page.evaluate(() => (globalThis.kept = 'In memory'))) },
    ask,
    read: { run: async ({ page }) => ({ output: await page.evaluate(() => globalThis.kept) }) },
  });
  const running = start(['run', workflowFolder({ nodes })]);
  await expect.poll(() => running.output.stderr).toContain('? Code?');
  expect([await cli('answer', running.runId(), '1'), await running.done]).toMatchObject(
    Array(2).fill({ code: 0, json: 'In memory' }),
  );
});

test('on a terminal it prompts, until the answer fits', async () => {
  const terminal = startOnATerminal(['run', workflowFolder({ nodes: inARow({ ask, done: answered }) })]);
  for (const [index, typed] of ['soon', '0012'].entries()) {
    await expect.poll(() => terminal.shown.split('Your answer to ask:').length).toBe(index + 2);
    terminal.type(`${typed}\n`);
  }
  expect([await terminal.exitCode, terminal.shown]).toEqual([
    0,
    expect.stringMatching(/must be 1 or more digits[^]*"0012"/),
  ]);
});

test('trigger replays an event once, and leaves a failed run for inputs that do not fit', async () => {
  const server = await site();
  const me = user({ STEPWRIGHT_ALLOW_HOSTS: server.host });
  const folder = workflowFolder({
    inputs: { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] },
    triggers: [
      { upload: 'wanted/', inputs: { id: '${event.name}' } },
      { event: { source: ['billing'] }, inputs: { id: '${event.detail.id}' }, enabled: false },
    ],
    nodes: { main: { exec: ({ url }) => Http.post(url, dictionary.id), props: { url: server.url } } },
  });
  writeFiles(me.cwd, {
    'unfit.json': '\uFEFF{"id":"2","source":"billing"}\r\n',
    'other.json': '{"id":"3","source":"shop"}',
  });
  writeFiles(me.home, { 'inbox/wanted/février + mars.txt': '' });
  const replay = (file) => me.cli('trigger', folder, file, '--json');
  const [first, again] = [
    await replay(`${repository}/events/trigger-event.json`),
    await replay(`${repository}/events/trigger-event.json`),
  ];
  await replay(`${repository}/events/trigger-upload.json`);
  expect([first.code, again.json.id, server.requests.map(({ body }) => body)]).toEqual([
    0,
    first.json.id,
    ['INV-102', 'février + mars.txt'],
  ]);
  expect([await replay('unfit.json'), await replay('other.json')]).toMatchObject([
    { code: 1, json: { reason: 'invalid_input' } },
    { code: 2, stderr: expect.stringContaining('No trigger') },
  ]);
});

test('a webhook is sent under the network policy, and one that fails changes nothing of the run', async () => {
  const [receiver, closed] = [await site(), await site()];
  const webhooks = [receiver, closed].map(({ url }) => ({ url, secret: '##SECRET##' }));
  const { code, stderr } = await user({ STEPWRIGHT_CREDENTIAL_SECRET: 'plain wörds' }).cli(
    'run',
    workflowFolder({ webhooks, nodes: { done: output } }),
    '--allow-host',
    receiver.host,
  );
  expect([code, stderr, closed.requests]).toEqual([
    0,
    expect.stringContaining(`was not delivered. The network policy refuses ${closed.host}`),
    [],
  ]);
  expect(
    receiver.requests.map(({ body, headers }) =>
      new Webhook(Buffer.from('plain wörds'), { format: 'raw' }).verify(body, headers),
    ),
  ).toMatchObject([{ ok: true }]);
});

test('cancelling a run that no process holds tells its webhook', async () => {
  const receiver = await site();
  const { cli } = user({ STEPWRIGHT_CREDENTIAL_SECRET: 'plain words' });
  const folder = workflowFolder({ webhooks: [{ url: receiver.url, secret: '##SECRET##' }], nodes: { ask } });
  await cli('cancel', (await cli('run', folder, '--allow-host', receiver.host, '--json')).json.id);
  expect(receiver.requests.map(({ body }) => JSON.parse(body).status)).toEqual(['waiting', 'cancelled']);
});
