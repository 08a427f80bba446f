import { ignore } from '../core/errors.ts';
import type { Lease } from '../engine/lease.ts';
import type { RunStore } from '../storage/run-store.ts';
import { routes, stepsPerExecution, transitionId, type Answer } from './machine-state.ts';
import type { StepFunctions } from './step-functions.ts';

const heartbeatMs = 5000;

/**
 * A runner's side of the mailbox in its flow's item. A token stays there until the next replaces it, so the mailbox is
 * empty while it holds the token that was answered last. That saves a write on every step.
 */
export class Mailbox implements Disposable {
  readonly #store: RunStore;
  readonly #lease: Lease;
  readonly #machines: StepFunctions;
  readonly #version: string;
  readonly #heartbeat: NodeJS.Timeout;
  #answered: string | undefined;

  /** `version` is the run's own. */
  constructor(store: RunStore, lease: Lease, machines: StepFunctions, version: string) {
    this.#store = store;
    this.#lease = lease;
    this.#machines = machines;
    this.#version = version;
    this.#heartbeat = setInterval(() => {
      if (!this.isEmpty && !lease.signal.aborted) machines.heartbeat(this.#token).catch(ignore);
    }, heartbeatMs);
  }

  get isEmpty(): boolean {
    return this.#lease.flow.token === this.#answered;
  }

  /** False for a task whose step is stored already, because its first answer was lost. */
  get asksForAStep(): boolean {
    const { taskSeq, seq, ending } = this.#lease.flow;
    return taskSeq === seq && !ending;
  }

  /** Tells the machine what is stored, and stays for the next task. */
  async answer(): Promise<void> {
    const token = this.#token;
    await this.#machines.answer(token, await this.#storedAnswer());
    this.#answered = token;
  }

  /** False if a task has arrived, which no other runner has been woken for. */
  leaveIfEmpty(): Promise<boolean> {
    return this.#releaseWith(this.#answered ?? '');
  }

  /** The lease goes first, so that whoever the machine calls next finds it free. */
  async leave(why: string): Promise<void> {
    let [token, isOwed] = [this.#token, !this.isEmpty];
    while (!(await this.#releaseWith(token))) {
      await this.#lease.refresh();
      [token, isOwed] = [this.#token, true];
    }
    if (!isOwed) return;
    if (this.asksForAStep) await this.#machines.handOff(token, why);
    else await this.#machines.answer(token, await this.#storedAnswer());
  }

  [Symbol.dispose](): void {
    clearInterval(this.#heartbeat);
  }

  get #token(): string {
    return this.#lease.flow.token ?? '';
  }

  #releaseWith(token: string): Promise<boolean> {
    return this.#lease.release({ token: undefined }, [{ field: 'token', equals: token }]);
  }

  async #storedAnswer(): Promise<Answer> {
    const { seq, node, lastStep, ending, execution = '', taskFrom } = this.#lease.flow;
    const { id: run, flowId: flow } = this.#store;
    const state = { run, flow, lead: execution, seq, since: taskFrom?.since ?? 0 };
    if (ending) return { ...state, next: routes.finish };
    if (seq - state.since >= stepsPerExecution) {
      return { ...state, next: routes.successor, successor: `${run}-${flow}-from-${seq}` };
    }
    // On a machine of another version, a transition's name could describe some other node.
    if (!lastStep || taskFrom?.version !== this.#version) return { ...state, next: routes.step };
    return { ...state, next: transitionId((await this.#store.values.read(lastStep)).node, node) };
  }
}
