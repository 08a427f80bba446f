// Opens what each release has stored: its data folder or, in the project `stack`, its table, bucket and secrets.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, inject, test, vi } from 'vitest';
import { drive } from '../../shared/runtime/local/drive.ts';
import { openHome } from '../../shared/runtime/local/home.ts';
import { storedKey } from '../../shared/agent/model.ts';
import { packageVersion } from '../../shared/core/package-files.ts';
import { BrowserStates } from '../../shared/credentials/browser-states.ts';
import { storeAnswer } from '../../shared/runs/questions/answer.ts';
import { answerByKey } from '../../shared/runs/questions/answer-by-key.ts';
import { fireTrigger } from '../../shared/runs/queue/fire-trigger.ts';
import { createRun } from '../../shared/runs/lifecycle/start.ts';
import { findRuns, listRuns, wholeIdOf } from '../../shared/runs/lifecycle/list.ts';
import { nodeStatsOf } from '../../shared/runs/lifecycle/node-stats.ts';
import { wipeOverdueRuns } from '../../shared/runs/lifecycle/retention.ts';
import { ApiKeys } from '../../shared/storage/api-keys.ts';
import { OnceKeys } from '../../shared/storage/once.ts';
import { RunStore } from '../../shared/storage/run-store.ts';
import { Versions } from '../../shared/runs/versions/list.ts';
import { loadVersion } from '../../shared/storage/versions.ts';
import { readStoredWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
import { report } from '../support/runs.ts';
import { abridged, releases } from './fixture.ts';

const sharedStack = inject('sharedStack');
const hourMs = 3_600_000;

test('this release has a fixture (npm run fixture)', () => {
  expect(fs.readdirSync(releases)).toContain(packageVersion());
});

describe.each(fs.readdirSync(releases))('what %s stored', (release) => {
  const read = (name) => JSON.parse(fs.readFileSync(path.join(releases, release, name), 'utf8'));
  const expected = read(sharedStack ? 'stack.expected.json' : 'data.expected.json');
  let home, services;
  const storeOf = (id) => new RunStore(services.storage, id);
  const storedRuns = () => Array.fromAsync(findRuns(services.storage, {}));

  beforeAll(async () => {
    // An hour on, no question has timed out and nothing has expired.
    vi.useFakeTimers({ toFake: ['Date'], now: Date.parse(expected.keptAt) + hourMs, shouldAdvanceTime: true });
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'sw-test-'));
    if (!sharedStack) fs.cpSync(path.join(releases, release, 'data'), folder, { recursive: true });
    home = await openHome({ ...process.env, STEPWRIGHT_HOME: folder });
    services = { ...home, ...(sharedStack && (await restored(read('stack.json')))) };
    await wipeOverdueRuns(services);
  });

  afterAll(() => {
    vi.useRealTimers();
    home[Symbol.dispose]();
    fs.rmSync(home.folder, { recursive: true });
  });

  if (sharedStack) {
    test('a deploy of this release keeps its table and its bucket', async () => {
      const { identitiesIn } = await import('./stack-data.ts');
      expect(await identitiesIn(sharedStack.name)).toEqual(read('stack.json').identities);
    });
  }

  test('each run has the record, the events and the files that it had', async () => {
    const runs = await storedRuns();
    expect(runs.map(({ status }) => status)).toEqual(['waiting', 'failed', 'completed']);
    for (const [index, { record, events, downloads }] of expected.runs.entries()) {
      const found = await report(storeOf(runs[index].id));
      expect(abridged(found)).toMatchObject({ ...record, events });
      for (const [file, content] of Object.entries(downloads))
        expect((await found.download(file)).toString('base64')).toBe(content);
    }
  });

  test("its runs are found by filters, words and short ids, and count in their nodes' figures", async () => {
    const [waiting, failed, completed] = await storedRuns();
    const idsOf = async (filter) => (await listRuns(services.storage, filter)).map(({ id }) => id);
    expect(await idsOf({ ok: false })).toEqual([failed.id]);
    expect(await idsOf({ status: 'waiting', search: waiting.workflow })).toEqual([waiting.id]);
    expect(await wholeIdOf(services.storage, completed.id.slice(0, 8))).toBe(completed.id);

    const ends = expected.runs.flatMap(({ events }) =>
      events.filter(({ type }) => /^step\.(completed|failed)/.test(type)),
    );
    const stats = await nodeStatsOf(services.storage, failed.workflow, { workflows: null, profiles: null });
    const sum = (name) => stats.reduce((total, node) => total + node[name], 0);
    expect([sum('steps'), sum('failures')]).toEqual([ends.length, 1]);
  });

  test('the versions that its runs used are listed, with how those ended', async () => {
    const runs = await storedRuns();
    const history = new Versions(services.storage, runs[0].workflow, async () => undefined);
    expect(await Array.fromAsync(history.list())).toMatchObject([{ id: runs[0].version, runs: 2, ok: 1 }]);
    expect((await history.open(runs[0].version.slice(0, 8))).files.has('workflow.yaml')).toBe(true);
  });

  test('the profile, the keys and the once marks hold', async () => {
    const { storage, cipher, profiles, operator } = services;
    const {
      profile,
      apiKey: { key, ...apiKey },
      modelKey,
      once,
    } = expected;
    expect(await profiles.names()).toEqual([profile.name]);
    expect(await profiles.get(profile.name)).toMatchObject(profile.credentials);
    expect((await new BrowserStates(storage, cipher).get(profile.name)).cookies).toMatchObject(profile.cookies);
    expect(await storedKey(operator, 'anthropic')).toBe(modelKey);
    expect(await new ApiKeys(storage).list()).toMatchObject([apiKey]);
    expect(await new ApiKeys(storage).find(key)).toMatchObject({
      role: 'admin',
      workflows: null,
      profiles: null,
      expiresAt: null,
    });
    const marks = new OnceKeys(storage, 'ledger');
    expect(
      await Promise.all(once.map(({ key }) => marks.take(key, { owner: 'a later step' }, expect.unreachable))),
    ).toMatchObject(once);
  });

  test("a schedule's time that has had its run starts no other, nor does an earlier one", async () => {
    const { event, runId } = expected.trigger;
    const bundle = await loadVersion(services.storage.blobs, (await storeOf(runId).run()).version);
    const workflow = readStoredWorkflow(bundle);
    const starter = { stores: services, start: (_bundle, request) => createRun(services, bundle, workflow, request) };
    for (const time of [event.time, '2020-01-01T02:00:00Z'])
      await fireTrigger(starter, bundle, workflow.triggers[0], { ...event, time });
    expect(await storedRuns()).toHaveLength(expected.runs.length);
  });

  async function expectToEnd(gives, resume) {
    await drive(services, storeOf(gives.id), { resume });
    const record = await report(storeOf(gives.id));
    expect(abridged(record)).toMatchObject({ ...gives, ok: true, error: null });
  }

  test('the failed run resumes, with its data, its files and its page', async () => {
    await expectToEnd(expected.resume.gives, { from: expected.resume.from });
  });

  test('the waiting run takes its answer, and goes on', async () => {
    const { cipher } = services;
    await answerByKey(services, cipher, expected.answer, (store, request) =>
      storeAnswer(services, store, cipher, request),
    );
    await expectToEnd(expected.answer.gives, {});
  });

  // The same code in a stack, where it is slow.
  if (!sharedStack) {
    test('after their retention the runs are deleted', async () => {
      vi.setSystemTime(Date.now() + 31 * 24 * hourMs);
      await wipeOverdueRuns(services);
      for (const { record } of expected.runs)
        expect(await storeOf(record.id).findRun({ evenIfExpired: true })).toBeUndefined();
    });
  }
});

/** A stack's stores under this process's engine, since the executions that ran these runs are gone. */
async function restored(dump) {
  const [{ Stack }, { shortRetries }, { restoreStack }] = await Promise.all([
    import('../../shared/runtime/aws/stack.ts'),
    import('../../shared/runtime/aws/clients.ts'),
    import('./stack-data.ts'),
  ]);
  // The shared stack's operator may not use another's data.
  vi.stubEnv('AWS_ACCESS_KEY_ID', 'admin');
  const { stores, profiles, operator } = new Stack(shortRetries, await restoreStack(dump));
  const cipher = await profiles.cipher({ mayCreate: false });
  return { ...stores, profiles, operator, cipher, credentialsOf: (name) => profiles.credentialsOf(name) };
}
