// system/chat, log, tools, cookies and dictionary.
import { expect, test } from 'vitest';
import { responseOf, runExec, runWorkflow } from '../../support/engine.ts';
import { inARow } from '../../support/workflows.ts';

const linesOf = ({ events }, prefix) => events.filter(({ type }) => type.startsWith(prefix));

test('each chat method is an event, and none is the response or routes the flow', async () => {
  const record = await runExec(() => {
    Chat.writeOut('Found', 2, { of: 3 });
    Chat.writeThinking('Hmm');
    Chat.writeError('Sorry');
    Chat.writeAgentStart('main', 'sub', 'Helper', 'Help-Start');
    Chat.writeAgentProgress('sub', 1, 2, 'Half');
    Chat.writeAgentStream('sub', 'Tok', true);
    Chat.writeAgentEnd('sub', 'success', { rows: 1 }, 12);
    Chat.writeFiles([
      { name: '../résumé.txt', content: 'é', mimeType: 'text/plain' },
      { name: 'a.bin', content: Uint8Array.of(0, 255) },
    ]);
    Log.info('For the admin');
    return 'The answer';
  });
  expect([record.status, record.response]).toEqual(['completed', 'The answer']);
  expect(linesOf(record, 'chat.')).toMatchObject([
    { type: 'chat.out', node: 'main', text: 'Found 2 { of: 3 }' },
    { type: 'chat.thinking', text: 'Hmm' },
    { type: 'chat.error', text: 'Sorry' },
    { type: 'chat.agent_start', text: 'Helper', mainSessionId: 'main', subSessionId: 'sub', flowEntry: 'Help-Start' },
    { type: 'chat.agent_progress', text: 'Half', current: 1, total: 2 },
    { type: 'chat.agent_stream', text: 'Tok', isPartial: true },
    { type: 'chat.agent_end', status: 'success', result: { rows: 1 }, duration: 12 },
    {
      type: 'chat.files',
      files: [
        { path: expect.stringMatching(/^downloads\/[^/]*résumé.txt$/), mimeType: 'text/plain' },
        { path: 'downloads/a.bin' },
      ],
    },
  ]);
  expect([...(await record.download('downloads/a.bin'))]).toEqual([0, 255]);
});

test('a long chat line is cut at 32 KB, and a long result too', async () => {
  const [line, end] = linesOf(
    await runExec(
      () => void [Chat.writeOut('é'.repeat(1e6)), Chat.writeAgentEnd('sub', 'done', Array(1e5).fill('\u0001'))],
    ),
    'chat.',
  );
  expect([Buffer.byteLength(line.text), line.text.at(-1), end.result.at(-1)]).toEqual([32_767, '…', '…']);
});

test.each([
  [undefined, ['debug', 'info', 'warning', 'error']],
  ['error', ['error']],
])('with logLevel %s the log keeps %j', async (logLevel, levels) => {
  const record = await runExec(() => ['debug', 'info', 'warning', 'error'].forEach((level) => Log[level](level)), {
    workflow: { logLevel },
  });
  expect(linesOf(record, 'log.').map(({ type, text }) => [type, text])).toEqual(
    levels.map((level) => [`log.${level}`, level]),
  );
});

test('tools give random UUIDs and the time', async () => {
  const before = Date.now();
  const [first, second, time] = await responseOf(
    () => ((Math.random = () => 0), [Tools.generateUUID(), Tools.generateUUID(), Tools.getTimestamp()]),
  );
  expect(first).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
  expect([first === second, time >= before && time <= Date.now()]).toEqual([false, true]);
});

test("cookies are the request's, read-only, and gone with the run", async () => {
  const exec = () => {
    Cookies.all().consent = 'changed';
    return [
      Cookies.get('consent'),
      typeof Cookies.get('constructor'),
      Cookies.has('consent'),
      Cookies.has('none'),
      Cookies.all(),
    ];
  };
  const { response, store } = await runExec(exec, { request: { cookies: { consent: 'yes' } } });
  expect([response, (await store.run()).request]).toEqual([
    ['yes', 'undefined', true, false, { consent: 'yes' }],
    undefined,
  ]);
});

test("a branch reads its parent's and the root's dictionary, and no other run's", async () => {
  const other = await runExec(() => void (dictionary.config = { base: 'secret' }));
  const look = () => {
    const { flowId, parentFlowId, rootFlowId } = flowContext;
    const get = (flowID, path) => Dictionary.get({ flowID, path });
    get(rootFlowId, 'config').base = 'changed';
    const misses = [
      get(rootFlowId, 'config.none'),
      get(rootFlowId, 'constructor'),
      get('none', 'config'),
      get(get(rootFlowId, 'other'), 'config'),
    ];
    return {
      output: [
        new Set([flowId, parentFlowId, rootFlowId]).size,
        get(parentFlowId, 'item'),
        get(rootFlowId, 'config.base'),
        misses,
      ],
    };
  };
  const nodes = {
    ...inARow({
      top: () => void (dictionary.config = { base: 'url', parent: flowContext.parentFlowId ?? 'none' }),
      outer: { type: 'each', items: ['outer item'], flow: 'inner' },
    }),
    ...inARow({
      inner: { type: 'parallel', flows: ['look'] },
      pass: { type: 'output', result: '${variables.branches[0].result}' },
    }),
    look: { exec: look },
  };
  const { variables, dictionary } = await runWorkflow({ nodes }, { inputs: { other: other.id } });
  expect([variables.branches[0].result, dictionary.config]).toEqual([
    [3, 'outer item', 'url', Array(4).fill(null)],
    { base: 'url', parent: 'none' },
  ]);
});
