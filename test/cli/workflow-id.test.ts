// What a copied or renamed folder keeps. The commands are called in this process, which is much quicker.
import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { init } from '../../cli/commands/init.ts';
import { forget, list } from '../../cli/commands/once.ts';
import { openRuntime } from '../../cli/open-runtime.ts';
import { printJson } from '../../cli/terminal.ts';
import { PersistedState } from '../../shared/engine/browser/persisted-state.ts';
import { createRun } from '../../shared/runs/lifecycle/start.ts';
import { fireTrigger } from '../../shared/runs/queue/fire-trigger.ts';
import { OnceKeys } from '../../shared/storage/once.ts';
import { readFolder } from '../../shared/workflow/bundle/folder.ts';
import { readStoredWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
import { findWorkflows } from '../../shared/workflow/validate/find.ts';
import { testHome } from '../support/engine.ts';
import { tempFolder } from '../support/folders.ts';
import { bundleOf } from '../support/workflows.ts';

vi.mock('../../cli/open-runtime.ts');
vi.mock('../../cli/terminal.ts', async (original) => ({ ...(await original()), printJson: vi.fn(), log: vi.fn() }));

const fileWith = (lines: string) => `${lines}\nnodes: { done: { type: output } }\n`;
const bundleWith = (lines: string, name = 'claims') => ({ ...bundleOf({ 'workflow.yaml': fileWith(lines) }), name });

test.each([
  ['', 'claims'],
  ['id: 1.50', '1.50'],
  [`id: ${'Zoë'.normalize('NFD')}`, 'Zoë'],
])('with %j, the id is %s', (line, id) => {
  expect(readStoredWorkflow(bundleWith(line)).id).toBe(id);
});

test.each([
  ['id: ""', 'id must not be empty'],
  ['id: a-${variables.b}', 'id cannot have a placeholder'],
  ['id: a/b', 'id cannot have a "/"'],
])('%s is refused', (line, message) => {
  expect(() => readStoredWorkflow(bundleWith(line))).toThrow(message);
});

test.each(['claims', '007', 'a: b #1'])('init writes the id %j, which a renamed folder keeps', (name) => {
  const parent = tempFolder();
  init(`${parent}/${name}`, { json: true });
  fs.renameSync(`${parent}/${name}`, `${parent}/renamed`);
  expect(readStoredWorkflow(readFolder(`${parent}/renamed`))).toMatchObject({ name: 'renamed', id: name });
});

test("the once commands use the folder's id, and in a stack the deployed one", async () => {
  const stores = await testHome();
  const runtime = { stores, [Symbol.dispose]: () => undefined };
  const stack = { ...runtime, workflowNames: async () => ['copy'], bundleOf: async () => bundleWith('id: deployed') };
  vi.mocked(openRuntime).mockImplementation(async (flags) => (flags.stack ? stack : runtime));
  onTestFinished(() => void vi.mocked(openRuntime).mockReset());
  for (const id of ['claims', 'deployed'])
    await new OnceKeys(stores.storage, id).take(
      `of ${id}`,
      { owner: 'owner', runId: 'run', node: 'submit' },
      expect.unreachable,
    );
  const parent = tempFolder({
    'copy/workflow.yaml': fileWith('id: claims'),
    'new/workflow.yaml': fileWith('id: claims'),
    'claims/workflow.yaml': fileWith(''),
  });
  const keysOf = async (location: string, flags = {}) => {
    await list(location, { json: true, ...flags });
    return vi.mocked(printJson).mock.lastCall[0].map(({ key }) => key);
  };

  for (const location of [`${parent}/copy`, `${parent}/copy/workflow.yaml`, `${parent}/claims`, 'claims'])
    expect(await keysOf(location)).toEqual(['of claims']);
  for (const location of [`${parent}/copy`, 'copy', 'deployed'])
    expect(await keysOf(location, { stack: 'S' })).toEqual(['of deployed']);
  expect(await keysOf(`${parent}/new`, { stack: 'S' })).toEqual(['of claims']);
  await forget(`${parent}/copy`, 'of claims', {});
  expect([await keysOf('claims'), await keysOf('deployed')]).toEqual([[], ['of deployed']]);
});

test('an event that started a run starts no second one from a renamed folder', async () => {
  const stores = await testHome();
  const start = (bundle, request) => createRun(stores, bundle, readStoredWorkflow(bundle), request);
  const fire = async (line: string, name: string) => {
    const bundle = bundleWith(`${line}\ntriggers: [{ every: 1h }]`, name);
    const [trigger] = readStoredWorkflow(bundle).triggers;
    return (await fireTrigger({ stores, start }, bundle, trigger, { time: '2027-01-01T00:00Z' })).id;
  };
  const first = await fire('', 'claims');
  expect(await fire('id: claims', 'renamed')).toBe(first);
  expect(await fire('id: other', 'claims')).not.toBe(first);
});

test('a renamed folder keeps the sign-in that it persisted', async () => {
  const services = await testHome();
  const stateOf = (line: string, name: string) => {
    const workflow = readStoredWorkflow(bundleWith(`${line}\nbrowser: { persist: true }`, name));
    return PersistedState.of({ services, workflow, lease: { flow: {} } });
  };
  const cookies = [{ name: 'session', value: '1' }];
  await stateOf('', 'claims').save(cookies);
  expect(await stateOf('id: claims', 'renamed').startingState({})).toMatchObject({ cookies });
});

test('two workflows with one id get a warning, and are refused if they have the same trigger', () => {
  const warn = vi.fn();
  const find = (enabled: boolean) => {
    const parent = tempFolder({
      'claims/workflow.yaml': fileWith('triggers: [{ every: 1h }]'),
      'copy/workflow.yaml': fileWith(`id: claims\ntriggers: [{ every: 1h, enabled: ${enabled} }]`),
    });
    return findWorkflows([parent], { selectorProblem: () => undefined, warn });
  };
  expect(find(false)).toHaveLength(2);
  expect(warn.mock.calls).toEqual([[expect.stringContaining('claims and copy have the same id, "claims"')]]);
  expect(() => find(true)).toThrow('and the same trigger');
});
