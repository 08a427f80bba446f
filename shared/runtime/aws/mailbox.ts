import { ignore } from '../../core/errors.ts';
import type { Lease } from '../../engine/state/lease.ts';
import {
  routes,
  stepsPerExecution,
  transitionId,
  type TaskOutput,
  type Detour,
  type MachineState,
} from './machine-state.ts';
import { childPrefix } from './names.ts';
import type { StepFunctions } from './step-functions.ts';

const heartbeatMs = 5000;

/**
 * A runner's side of the mailbox in its flow's item. A token stays there until the next replaces it, so the mailbox is
 * empty while it holds the token that was answered last. That saves a write on every step.
 */
export class Mailbox implements Disposable {
  readonly #lease: Lease;
  readonly #machines: StepFunctions;
  readonly #version: string;
  readonly #heartbeat: Disposable;
  #repliedToken: string | undefined;

  /** `version` is the run's own. */
  constructor(lease: Lease, machines: StepFunctions, version: string) {
    this.#lease = lease;
    this.#machines = machines;
    this.#version = version;
    this.#heartbeat = lease.store.clock.every(heartbeatMs, () => {
      if (!this.isEmpty && !lease.signal.aborted) machines.heartbeat(this.#token).catch(ignore);
    });
  }

  get isEmpty(): boolean {
    return this.#lease.flow.token === this.#repliedToken;
  }

  /** False for a task whose step is stored already, because its first answer was lost. */
  get isStepRequested(): boolean {
    const { taskSeq, seq, ending } = this.#lease.flow;
    return taskSeq === seq && !ending;
  }

  /** Tells the machine what is stored, and stays for the next task. */
  async reply(): Promise<void> {
    const token = this.#token;
    await this.#machines.completeTask(token, await this.#storedOutput());
    this.#repliedToken = token;
  }

  /** True if the execution's history is too full for more. `answer` then passes the flow to a successor. */
  get needsSuccessor(): boolean {
    const { seq, detours = 0, taskFrom } = this.#lease.flow;
    return seq + detours - (taskFrom?.since ?? 0) >= stepsPerExecution;
  }

  /** The step has begun, and the machine has something to do before it can end. */
  async replyWithDetour(detour: Detour): Promise<void> {
    const [token, { detours = 0 }] = [this.#token, this.#lease.flow];
    // A step with many detours has many runners, and none of them has died.
    await this.#lease.apply({
      attempts: undefined,
      detours: detours + 1 + ('branches' in detour ? detour.branches.length : 0),
    });
    await this.#machines.completeTask(token, { ...this.#state, ...detour });
    this.#repliedToken = token;
  }

  /** False if a task has arrived, which no other runner has been woken for. */
  leaveIfEmpty(): Promise<boolean> {
    return this.#releaseWith(this.#repliedToken ?? '');
  }

  /** The lease goes first, so that whoever the machine calls next finds it free. */
  async leave(why: string): Promise<void> {
    let [token, needsReply] = [this.#token, !this.isEmpty];
    while (!(await this.#releaseWith(token))) {
      await this.#lease.refresh();
      [token, needsReply] = [this.#token, true];
    }
    if (!needsReply) return;
    if (this.isStepRequested) await this.#machines.releaseTask(token, why);
    else await this.#machines.completeTask(token, await this.#storedOutput());
  }

  [Symbol.dispose](): void {
    this.#heartbeat[Symbol.dispose]();
  }

  get #token(): string {
    return this.#lease.flow.token ?? '';
  }

  #releaseWith(token: string): Promise<boolean> {
    return this.#lease.release({ token: undefined }, [{ field: 'token', equals: token }]);
  }

  get #state(): MachineState {
    const { seq, execution = '', taskFrom } = this.#lease.flow;
    const { id: run, flowId: flow } = this.#lease.store;
    return { run, flow, lead: execution, seq, since: taskFrom?.since ?? 0 };
  }

  async #storedOutput(): Promise<TaskOutput> {
    const { seq, detours = 0, node, lastStep, ending, branch, taskFrom } = this.#lease.flow;
    const state = this.#state;
    if (ending) return { ...state, next: branch ? routes.branchEnded : routes.finish };
    if (this.needsSuccessor) {
      const since = seq + detours;
      const successor = `${childPrefix(state.run, state.lead)}${state.flow}-from-${since}`;
      return { ...state, since, next: routes.successor, successor };
    }
    // On a machine of another version, a transition's name could describe some other node.
    if (!lastStep || taskFrom?.version !== this.#version) return { ...state, next: routes.step };
    return { ...state, next: transitionId((await this.#lease.store.values.read(lastStep)).node, node) };
  }
}
