// What a crash or a kill must not cause: a step done twice, or a key that is blocked though nothing was sent.
import { expect, test, vi } from 'vitest';
import { drive } from '../../shared/runtime/local/drive.ts';
import { OnceKeys } from '../../shared/storage/once.ts';
import { validateFolder } from '../../shared/workflow/validate/load.ts';
import { call } from '../sites/model/model.ts';
import { user, workflowFolder } from '../support/cli.ts';
import { prepare } from '../support/engine.ts';
import { descendantsOf, signal } from '../support/processes.ts';
import { model } from '../support/model.ts';
import { site } from '../support/site.ts';
import { output, pathOf, to } from '../support/workflows.ts';

const kill = (program) => {
  for (const { pid, command } of descendantsOf(process.pid)) if (command.includes(program)) signal(pid, 'SIGKILL');
};
const posting = (path) =>
  `module.exports = async ({ page }) => void (await page.request.post(dictionary.site + '${path}'));`;
const warningsOf = ({ events }) => events.filter(({ type }) => type === 'log.warning');

test('a once step that is cut off before it has acted is run after the recovery, and submits once', async () => {
  const portal = await site();
  const pay = async ({ page }) => {
    const fs = require('fs');
    if (!fs.existsSync('workspace/recovered')) await new Promise(() => console.log('Thinking'));
    await page.request.post(`${dictionary.site}/pay`);
  };
  const recover = () => require('fs').writeFileSync('workspace/recovered', '');
  const nodes = {
    open: { run: posting('/open'), idempotent: true, transitions: to('pay') },
    recover: { run: recover, idempotent: true, transitions: to('pay') },
    pay: { run: pay, once: 'pay-1' },
  };
  const { services, store, go } = await prepare({ onBrowserLost: 'recover', nodes }, { site: portal });
  const pause = new AbortController();
  await drive({ ...services, onEvent: ({ text }) => text === 'Thinking' && pause.abort() }, store, {
    pause: pause.signal,
  });
  // A process that is killed saves no page.
  await store.updateFlow({ set: { page: 'live', checkpoint: undefined } });
  const keys = new OnceKeys(services.storage, (await store.run()).workflow);
  expect(await keys.list()).toEqual([]);

  const record = await go({ resume: {} });
  expect([record.ok, pathOf(record), portal.hits('/pay').length]).toEqual([true, ['open', 'recover', 'pay'], 1]);
  expect(await keys.list()).toMatchObject([{ key: 'pay-1', state: 'done' }]);
});

test('.retry asks before it runs a once step that has acted, and then goes on', async () => {
  const portal = await site({ '/pay': () => String(portal.hits('/pay').length) });
  const exec = async () => {
    if (String(await Http.post(`${dictionary.site}/pay`, '')) === '1') throw new Error('No receipt');
  };
  const folder = workflowFolder({ nodes: { pay: { exec, once: 'pay-1' } } });
  const args = ['run', folder, '--debug', '--json', '--allow-host', portal.host, '--input', `site=${portal.url}`];
  const { json, stderr } = await user().start(args, { stdin: '.retry\nno\n.retry\nyes\n' }).done;
  expect(stderr.match(/already acted under the once key "pay-1"|was not run again/g)).toHaveLength(3);
  expect([json.ok, json.steps.length, portal.hits('/pay').length]).toEqual([true, 2, 2]);
});

const submitInALoop = (submit = {}) => ({
  onBrowserLost: 'sign_in',
  captureFailures: false,
  nodes: {
    sign_in: { run: posting('/sign-in'), idempotent: true, transitions: to('rows') },
    rows: { type: 'loop', items: [1, 2, 3], as: 'row', body: 'submit' },
    submit: { run: posting('/submit'), transitions: to('receipt'), ...submit },
    receipt: {
      run: async ({ page }) => void (await page.goto(`${dictionary.site}/receipt`)),
      idempotent: true,
      transitions: to('rows'),
    },
  },
});

test('validate warns of each submit that a recovery can repeat, and of no other', () => {
  const warned = (workflow) =>
    validateFolder(workflowFolder(workflow), { selectorProblem: () => undefined }).problems.map(
      ({ message }) => /after "(\w+)" has finished/.exec(message)?.[1] ?? message,
    );
  const signIn = { run: posting('/'), idempotent: true };
  const recovering = (nodes) => ({ onBrowserLost: 'sign_in', nodes });
  const [submit, receipt] = [{ run: posting('/'), transitions: to('receipt') }, signIn];
  const send = { exec: () => Http.post('/'), next: 'receipt' };

  expect(warned(submitInALoop())).toEqual(['submit']);
  expect(warned(submitInALoop({ once: 'row-${dictionary.row}' }))).toEqual([]);
  expect(warned({ ...submitInALoop(), onBrowserLost: undefined })).toEqual([]);
  expect(warned(recovering({ sign_in: { ...signIn, transitions: to('submit') }, submit, receipt }))).toEqual([
    'submit',
  ]);
  expect(warned(recovering({ sign_in: { ...signIn, transitions: to('send') }, send, receipt }))).toEqual(['send']);
  // No browser step follows, so there is no recovery after it.
  expect(warned(recovering({ sign_in: { ...signIn, transitions: to('submit') }, submit, receipt: output }))).toEqual(
    [],
  );
  const check = { type: 'condition', if: '${variables.isSent}', next: 'receipt', else: 'submit' };
  expect(warned(recovering({ sign_in: { ...signIn, transitions: to('check') }, check, submit, receipt }))).toEqual([]);
  const choosing = { ...signIn, transitions: to('submit', 'receipt') };
  expect(warned(recovering({ sign_in: choosing, submit, receipt }))).toEqual([]);
});

test('the run warns when a recovery repeats a submit, and only then', async () => {
  const portal = await site({ '/receipt': () => (portal.hits('/receipt').length === 2 && kill('/chromium '), '') });
  const record = await (await prepare(submitInALoop(), { site: portal, ownChromium: true })).go();
  expect([record.ok, portal.hits('/submit').length]).toEqual([true, 4]);
  expect(warningsOf(record)).toMatchObject([{ node: 'submit', text: expect.stringContaining('runs it again') }]);
});

test.for([
  { idempotent: true, kills: 1, sent: 2, end: { ok: true } },
  { idempotent: true, kills: 9, sent: 4, end: { reason: 'interrupted', error: { name: 'Interrupted' } } },
  { idempotent: false, kills: 1, sent: 1, end: { reason: 'interrupted', error: { name: 'Interrupted' } } },
])('a killed sandbox is an interruption (idempotent: $idempotent, kills: $kills)', async (scene) => {
  const { idempotent, kills, sent, end } = scene;
  const portal = await site({ '/send': () => (portal.hits('/send').length <= kills && kill('sandbox/child.js'), '') });
  const send = { run: posting('/send'), idempotent, instructions: 'Send it.' };
  const record = await (await prepare({ nodes: { send } }, { site: portal })).go();
  expect(record).toMatchObject(end);
  expect(portal.hits('/send')).toHaveLength(sent);
});

test('a storage error in an assign leaves the run open, and it can be resumed', async () => {
  const nodes = { copy: { type: 'assign', set: { user: '${session.userID}' }, next: 'end' }, end: output };
  const { store, go } = await prepare({ nodes });
  const { StatementSync } = process.getBuiltinModule('node:sqlite');
  const { get } = StatementSync.prototype;
  {
    using _failing = vi.spyOn(StatementSync.prototype, 'get').mockImplementation(function (...args) {
      if (!args[0].startsWith('session#')) return get.apply(this, args);
      throw Object.assign(new Error('disk I/O error'), { code: 'ERR_SQLITE_ERROR' });
    });
    await expect(go()).rejects.toThrow(/Cannot use the data in .*disk I\/O error/);
  }
  expect((await store.run()).status).toBe('running');
  expect((await go({ resume: {} })).ok).toBe(true);
});

test.each([
  [false, 1, { reason: 'interrupted', error: { node: 'ask.pay' }, modelCalls: 1 }],
  [true, 2, { status: 'completed', result: 'Paid.', modelCalls: 2 }],
])(
  'a tool with idempotent: %s whose process ends after it has acted sends %i times',
  async (idempotent, times, ending) => {
    const pause = new AbortController();
    const portal = await site({ '/pay': () => (pause.signal.aborted ? 'OK' : pause.abort()) });
    const scripted = await model([call('pay'), 'Paid.']);
    const tools = { pay: { description: 'Pays.', script: 'pay.js', idempotent } };
    const workflow = {
      model: scripted.name,
      nodes: { ask: { type: 'llm', prompts: [{ role: 'user', content: 'Pay.' }], tools } },
      files: {
        'src/scripts/pay.js':
          "import Http from 'system/http'; export const exec = () => Http.post(dictionary.site + '/pay');",
      },
    };
    const { services, store, go } = await prepare(workflow, { site: portal, model: scripted });
    await drive(services, store, { pause: pause.signal });
    expect(await go()).toMatchObject(ending);
    expect(portal.hits('/pay')).toHaveLength(times);
  },
);
