// A person's side of a takeover: asking for the page, holding it and sending input.
import type { InputBody, PauseBody } from '../../contract/live.ts';
import { hasEnded } from '../../contract/stored-run.ts';
import type { Cipher } from '../../core/cipher.ts';
import { ConflictError } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import type { Stores } from '../../engine/state/services.ts';
import { fanOutOf, rootFlow } from '../../storage/flow-items.ts';
import { freeFor, isOpen } from '../../storage/questions.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { digest } from '../../storage/table.ts';
import { withdrawLostQuestions } from '../questions/withdraw.ts';
import { watch } from './watch.ts';

/** The flow hands its page to a person before its next step. */
export async function requestPause(run: RunStore, { flow = rootFlow, withdraw }: PauseBody): Promise<void> {
  const store = run.ofFlow(flow);
  const state = await store.findFlow();
  if (hasEnded(await run.run()) || !state || state.ending)
    throw new ConflictError(`The flow "${flow}" of the run ${run.id} is not running, so it cannot be paused.`);
  if (fanOutOf(state) && !withdraw)
    throw new ConflictError(`The flow "${flow}" is waiting for its branches or lanes. Name one of those as flow.`);
  await store.updateFlow({ set: { pauseRequested: withdraw ? undefined : true } });
}

/** Takes the page for the holder, or keeps it, and queues their input. */
export async function sendInput(stores: Stores, cipher: Cipher, run: RunStore, body: InputBody): Promise<void> {
  const { questionId, holder, seq, inputs, release } = body;
  await withdrawLostQuestions(stores, run);
  const found = (await run.questions.query()).find(({ item }) => item.id === questionId);
  const now = run.clock.now();
  if (!found?.item.takeover || !isOpen(found.item) || found.item.until <= now)
    throw new ConflictError(`The run ${run.id} is not waiting for a person: it has gone on, or its page is gone.`);
  const set = { holder: digest(holder), heldUntil: release ? 0 : now + limits.heldPageMs };
  const isTaken = await run.questions.update(found.sort, { set }, [
    { field: 'id', equals: questionId },
    freeFor(holder, now),
  ]);
  if (!isTaken) throw new ConflictError('Another person has the page. It is free again when they leave it.');
  if (inputs.length > 0) await run.live.addInput(questionId, holder, seq, cipher.seal(inputs, run.sealedAs.input));
  await watch(run.ofFlow(found.sort));
}
