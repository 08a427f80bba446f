import { loadRunnable } from '../../authoring/runnable.ts';
import { asError, InputError } from '../../core/errors.ts';
import { suggest } from '../../core/text.ts';
import { workflowFoldersIn, type FoundWorkflow } from '../../workflow/validate/find.ts';
import type { Difference, SavedTestOptions, TestResult } from '../types.ts';
import { ChangingValues } from './changing.ts';
import { compareOutcomes, keepPatterns, unrecorded } from './compare.ts';
import { readTest, testFolderOf, testNamesIn, writeExpected } from './folder.ts';
import type { SavedTest } from './format.ts';
import { replayTest, type Replay } from './replay.ts';

/** A second run starts this much later, so that a time of day differs from the first run's. */
export const nextMinuteMs = 61_000;

type Verdict = Pick<TestResult, 'status' | 'differences' | 'errors'>;

/** Replays the saved tests of a workflow, or of each workflow in a folder of them. */
export async function runTests(location: string, options: SavedTestOptions = {}): Promise<TestResult[]> {
  const { update = false, onResult } = options;
  const names = options.names?.map((name) => name.normalize('NFC')) ?? [];
  const workflows = workflowFoldersIn(location).map((each) => loadRunnable(each));
  const all = workflows.flatMap((found) => testNamesIn(found.folder).map((name) => ({ found, name })));
  if (all.length === 0)
    throw new InputError(`${location} has no saved test. Save one with "run ${location} --save-test NAME".`);
  const known = all.map(({ name }) => name.normalize('NFC'));
  for (const name of names)
    if (!known.includes(name)) throw new InputError(`${location} has no test "${name}". ${suggest(name, known)}`);

  const results: TestResult[] = [];
  for (const { found, name } of all) {
    if (names.length > 0 && !names.includes(name.normalize('NFC'))) continue;
    const startedAt = performance.now();
    const verdict = await runTest(found, testFolderOf(found.folder, name), update).catch((error: unknown): Verdict => ({
      status: 'failed',
      differences: [],
      errors: [asError(error).message],
    }));
    const result = { workflow: found.workflow.name, name, ...verdict, ms: Math.round(performance.now() - startedAt) };
    results.push(result);
    onResult?.(result);
  }
  return results;
}

export function differencesOf({ expected, setup }: SavedTest, replay: Replay): Difference[] {
  const distinct = new Map(replay.unrecorded.map((each) => [JSON.stringify(each), each]));
  return [...[...distinct.values()].map(unrecorded), ...compareOutcomes(expected, replay.outcome, setup.ignore)];
}

async function runTest(found: FoundWorkflow, folder: string, update: boolean): Promise<Verdict> {
  const test = readTest(folder);
  const replay = await replayTest(found, test);
  const differences = differencesOf(test, replay);
  if (differences.length === 0) return { status: 'passed', differences, errors: [] };
  if (!update) return { status: 'failed', differences, errors: replay.errors };
  if (replay.unrecorded.length > 0) {
    const reason = 'The test is not updated, because only the site can say what it answers. Save the test again.';
    return { status: 'failed', differences, errors: [...replay.errors, reason] };
  }
  const second = await replayTest(found, test, { laterByMs: nextMinuteMs });
  const outcome = keepPatterns(test.expected, replay.outcome);
  writeExpected(folder, new ChangingValues(test).inOutcome(outcome, second.outcome));
  return { status: 'updated', differences, errors: replay.errors };
}
