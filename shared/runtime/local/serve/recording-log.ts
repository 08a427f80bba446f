// Follows the events of one recording. The console asks often, so each event is read once.
import { setTimeout as sleep } from 'node:timers/promises';
import { stepsIn, type Step } from '../../../authoring/recorded/steps.ts';
import type { EventOf, RunEvent } from '../../../contract/events.ts';
import { Serial } from '../../../core/async.ts';
import type { Cipher } from '../../../core/cipher.ts';
import { ConflictError } from '../../../core/errors.ts';
import { rootFlow } from '../../../storage/flow-items.ts';
import type { RunStore } from '../../../storage/run-store.ts';

const longestWaitMs = 30_000;

export class RecordingLog {
  /** The event that began the recording. */
  start: EventOf<'person.recording'> | undefined;
  /** The flow's last step before it. */
  lastStep: EventOf<'step.completed' | 'step.failed'> | undefined;
  readonly #store: RunStore;
  readonly #questionId: string;
  readonly #events: RunEvent[] = [];
  readonly #reads = new Serial();
  #seq = 0;

  /** `store` is that of the flow whose page the person has. */
  constructor(store: RunStore, questionId: string) {
    this.#store = store;
    this.#questionId = questionId;
  }

  /** With a checkpoint, this waits until the page has had all input up to it. */
  async steps(cipher: Cipher, checkpoint: string | undefined): Promise<Step[]> {
    const { live, flowId, sealedAs } = this.#store;
    const isThere = (event: RunEvent): boolean => event.type === 'person.recording' && event.checkpoint === checkpoint;
    for (const giveUpAt = performance.now() + longestWaitMs; ; await sleep(50)) {
      await this.#reads.run(() => this.#readOn());
      if (checkpoint === undefined || this.#events.some(isThere)) break;
      if (performance.now() > giveUpAt)
        throw new ConflictError('The page has not finished the last step. Answer any dialog on it, and try again.');
    }
    const newest = checkpoint === undefined ? (await live.screens.get(flowId))?.newest : undefined;
    const steps = stepsIn(this.#events, newest);
    for (const step of steps.filter(({ action }) => action?.tool === 'fill')) {
      const sealed = await live.passwordOf(this.#questionId, step.id);
      step.password = sealed && cipher.open(sealed, sealedAs.input);
    }
    return steps;
  }

  async #readOn(): Promise<void> {
    for await (const event of this.#store.events.after(this.#seq)) {
      this.#seq = event.seq;
      if ((event.flow ?? rootFlow) !== this.#store.flowId) continue;
      if (event.type === 'person.recording' && event.questionId === this.#questionId) this.start ??= event;
      if (this.start) this.#events.push(event);
      else if (event.type === 'step.completed' || event.type === 'step.failed') this.lastStep = event;
    }
  }
}
