// Saves a real run as a test, and replays it once to see that it passes.
import { hasEnded } from '../../contract/stored-run.ts';
import { StepwrightError } from '../../core/errors.ts';
import type { Services } from '../../engine/state/services.ts';
import { filterItems } from '../../runs/items/list.ts';
import type { StartRequest } from '../../runs/lifecycle/start.ts';
import { OnceKeys, type OnceEntry } from '../../storage/once.ts';
import type { RunStore } from '../../storage/run-store.ts';
import type { FoundWorkflow } from '../../workflow/validate/find.ts';
import type { Difference } from '../types.ts';
import { ChangingValues } from './changing.ts';
import { ignoredIn, prepareTestFolder, writeTest } from './folder.ts';
import type { Exchange, Outcome, SavedTest, Setup } from './format.ts';
import { any, mismatchesOf } from './patterns.ts';
import { Recorder } from './recorder.ts';
import { redactRun, tooLarge } from './redact-run.ts';
import { replayTest, type Replay } from './replay.ts';
import { differencesOf, nextMinuteMs } from './run-tests.ts';

export interface SaveReport {
  folder: string;
  /** What was found to be new in every run, and so is not compared. */
  changing: string[];
  /** The origins of WebSockets, whose messages are not saved. */
  webSockets: string[];
  /** How the first replay differed from the run. */
  differences: Difference[];
  errors: string[];
}

export interface TestRecording {
  /** The run must be made with these. */
  services: Services;
  save(store: RunStore, request: StartRequest): Promise<SaveReport>;
}

export async function startRecording(
  services: Services,
  found: FoundWorkflow & { folder: string },
  name: string,
): Promise<TestRecording> {
  const folder = prepareTestFolder(found.folder, name);
  const [recorder, date] = [new Recorder(), services.storage.clock.timestamp()];
  const earlierKeys = await new OnceKeys(services.storage, found.workflow.id).list();

  async function save(store: RunStore, started: StartRequest): Promise<SaveReport> {
    await checkIsReplayable(store, recorder);
    const { inputs, cookies, settings, profile, message, entry, sessionId, userId, userEmail } = started;
    const request = { inputs, cookies, settings, profile, message, entry, sessionId, userId, userEmail };
    const given = { date, request, ignore: ignoredIn(folder), model: services.model.name };
    const recorded = await redactRun(recorder, store, { ...given, keys: await keysMetBy(store, earlierKeys) });
    writeTest(folder, recorded);

    const changing = new ChangingValues(recorded);
    const laterByMs = services.storage.clock.now() - Date.parse(date) + nextMinuteMs;
    const replay = await replayTest(found, recorded, { changing, laterByMs });
    const test: SavedTest = {
      ...recorded,
      expected: changing.inOutcome(recorded.expected, replay.outcome),
      exchanges: withChangingValues(recorded.exchanges, replay, changing),
    };
    writeTest(folder, test);
    return {
      folder,
      changing: [...new Set([...changedFields(recorded, test), ...changedResults(recorded.expected, test.expected)])],
      webSockets: [...recorder.webSockets],
      differences: differencesOf(test, replay),
      errors: replay.errors,
    };
  }
  return { services: recorder.watch(services), save };
}

async function checkIsReplayable(store: RunStore, recorder: Recorder): Promise<void> {
  if (!hasEnded(await store.run()) || (await store.flow()).cancelRequested)
    throw new StepwrightError('TestError', 'The run did not reach its end in this process. Save a whole run.');
  if (recorder.isTooLarge) throw tooLarge();
  for await (const { type, node } of store.events.after(0))
    if (type === 'person.action')
      throw new StepwrightError(
        'TestError',
        `A person worked on the page at "${node}", and a replay cannot repeat that. Save a run that needs no takeover.`,
      );
}

/** A replay begins with these keys taken, so that it skips what the run skipped. */
async function keysMetBy(store: RunStore, earlier: OnceEntry[]): Promise<Setup['keys']> {
  const [ofItems, messages] = [new Set<string | null | undefined>(), [] as string[]];
  for await (const [, item] of filterItems(store, {})) ofItems.add(item?.key);
  for await (const event of store.events.after(0))
    if ((event.type === 'step.completed' || event.type === 'step.failed') && event.error?.runId)
      messages.push(event.error.message);
  return earlier
    .filter(({ key }) => ofItems.has(key) || messages.some((message) => message.includes(`"${key}"`)))
    .map(({ key, state, runId, node, result }) => ({ key, state, runId, node, result }));
}

function withChangingValues(exchanges: Exchange[], { answered }: Replay, changing: ChangingValues): Exchange[] {
  const learnt = exchanges.map((exchange) => changing.inRequest(exchange, answered.get(exchange) ?? exchange));
  // A page may have polled more often in the run than in the replay.
  const idOf = ({ method, url }: Exchange, field: string): string => JSON.stringify([method, url, field]);
  const anywhere = new Set(
    learnt.flatMap((each) =>
      Object.keys(each.fields).flatMap((name) => (each.fields[name] === any ? [idOf(each, name)] : [])),
    ),
  );
  return learnt.map((each, index) => {
    if (answered.has(exchanges[index] ?? each)) return each;
    const fields = Object.entries(each.fields).map(([name, value]) => [
      name,
      anywhere.has(idOf(each, name)) ? any : value,
    ]);
    return { ...each, fields: Object.fromEntries(fields) as Exchange['fields'] };
  });
}

function changedFields(before: SavedTest, after: SavedTest): string[] {
  return after.exchanges.flatMap(({ method, url, fields }, index) => {
    const names = mismatchesOf(before.exchanges[index]?.fields, fields).map(({ path }) => `${path} of `);
    return [...(url.includes(any) ? [''] : []), ...names].map((name) => `${name}${method} ${url}`);
  });
}

function changedResults(before: Outcome, after: Outcome): string[] {
  return mismatchesOf(before.result, after.result).map(({ path }) => path.replace(/\[\d+\]/g, '[]'));
}
