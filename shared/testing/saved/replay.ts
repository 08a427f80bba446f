import { ModelError } from '../../agent/model.ts';
import { createRun } from '../../runs/lifecycle/start.ts';
import { drive } from '../../runtime/local/drive.ts';
import { OnceKeys } from '../../storage/once.ts';
import type { RunStore } from '../../storage/run-store.ts';
import type { FoundWorkflow } from '../../workflow/validate/find.ts';
import { describeRequest } from '../http/fields.ts';
import { withoutLane } from '../places.ts';
import { openSimulator, type Asker, type World } from '../simulate.ts';
import type { ChangingValues } from './changing.ts';
import type { Outcome, SavedTest, Setup, Submission } from './format.ts';
import { Labels } from './labels.ts';
import { isIgnored, pathAndResultOf, submissionsIn } from './outcome.ts';
import { Playback } from './playback.ts';

export interface Replay {
  outcome: Outcome;
  unrecorded: Submission[];
  answered: Playback['answered'];
  /** The messages of the run's errors, which explain a difference and are not compared. */
  errors: string[];
}

export interface ReplayOptions {
  /** The replay starts this long after the saved run did. */
  laterByMs?: number;
  changing?: ChangingValues;
}

export async function replayTest(
  { workflow, bundle }: FoundWorkflow,
  { setup, exchanges, unreachable, uploads }: SavedTest,
  { laterByMs = 0, changing }: ReplayOptions = {},
): Promise<Replay> {
  const [playback, labels, requests] = [
    new Playback(exchanges, changing),
    new Labels(setup.standIns),
    [] as Submission[],
  ];
  const [answers, modelReplies] = [[...setup.answers], [...setup.modelReplies]];
  const { timezone, credentials, profiles, model } = setup;
  const world: World = {
    ...{ startsAt: Date.parse(setup.date) + laterByMs, timezone, credentials, profiles, model, uploads, unreachable },
    async site(sent, { place, secrets }) {
      labels.learnFrom(secrets);
      const request = { place, ...labels.apply(await describeRequest(sent)) };
      requests.push(request);
      return playback.answer(sent, request);
    },
    async callModel(_prompt, asker) {
      const { text, calls = [], end = 'whole' } = takeFor(asker, modelReplies) ?? noReply(asker);
      if (end === 'error') throw new ModelError(text);
      return { text, calls, end };
    },
    answer: async (_question, asker) => takeFor(asker, answers)?.answer,
  };

  using simulator = await openSimulator(world);
  const { services, places } = simulator;
  await takeKeys(new OnceKeys(services.storage, workflow.id), setup.keys);
  const request = { ...setup.request, uploads: simulator.uploads, evidence: 'failures' as const };
  const store = await createRun(services, bundle, workflow, request);
  await drive(services, store);
  return {
    outcome: { ...labels.apply(await pathAndResultOf(store, places)), submitted: submissionsIn(requests) },
    unrecorded: playback.unrecorded.filter((each) => !isIgnored(setup.ignore, each)),
    answered: playback.answered,
    errors: await errorsOf(store),
  };
}

/** Removes and returns the next one that was saved for this node. */
function takeFor<T extends Omit<Asker, 'secrets'>>({ place, node }: Asker, saved: T[]): T | undefined {
  const find = (nameOf: (place: string) => string): T | undefined =>
    saved.find((each) => each.node === node && nameOf(each.place) === nameOf(place));
  const found = find(String) ?? find(withoutLane);
  if (found) saved.splice(saved.indexOf(found), 1);
  return found;
}

function noReply({ node }: Asker): never {
  throw new ModelError(`The saved test has no further reply of the model for the node "${node}".`);
}

async function takeKeys(keys: OnceKeys, saved: Setup['keys']): Promise<void> {
  for (const { key, state, runId, node, result } of saved) {
    const owner = `${runId}/saved`;
    await keys.take(key, { owner, runId, node }, async () => false);
    if (state === 'done') await keys.settle(key, owner, 'done', result);
  }
}

async function errorsOf(store: RunStore): Promise<string[]> {
  const errors = new Set<string>();
  for await (const event of store.events.after(0)) {
    const error = 'error' in event && typeof event.error === 'object' && event.error;
    if (error) errors.add(`${error.node}${error.file ? ` (${error.file}:${error.line})` : ''}: ${error.message}`);
  }
  return [...errors];
}
