import { ignore } from '../../core/errors.ts';
import type { Lease } from '../../engine/state/lease.ts';
import {
  routes,
  stepsPerExecution,
  transitionId,
  type Detour,
  type MachineState,
  type TaskOutput,
} from './machine-state.ts';
import { childPrefix } from './names.ts';
import type { StepFunctions } from './step-functions.ts';

const heartbeatMs = 5000;

/**
 * The mailbox is the part of a flow's item where `dispatch` puts the state machine's task token for the runner to find.
 * A token stays until the next one replaces it, which saves a write on every step. So the mailbox counts as empty
 * while it holds the token that the runner last replied to.
 */
export class Mailbox implements Disposable {
  readonly #lease: Lease;
  readonly #machines: StepFunctions;
  readonly #version: string;
  readonly #heartbeat: Disposable;
  #repliedToken: string | undefined;

  /** `version` is the run's workflow version, which may differ from the state machine's. */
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

  /** False if the task's step is already committed, which happens when the first reply was lost. */
  get isStepRequested(): boolean {
    const { taskSeq, seq, ending } = this.#lease.flow;
    return taskSeq === seq && !ending;
  }

  /** Reports the committed state to the machine, and keeps the lease for the next task. */
  async reply(): Promise<void> {
    const token = this.#token;
    await this.#machines.completeTask(token, await this.#storedOutput());
    this.#repliedToken = token;
  }

  /** True if the execution's history is nearly full. `reply` then passes the flow to a successor. */
  get needsSuccessor(): boolean {
    const { seq, detours = 0, taskFrom } = this.#lease.flow;
    return seq + detours - (taskFrom?.since ?? 0) >= stepsPerExecution;
  }

  /** Tells the machine to take a detour before the current step can finish. */
  async replyWithDetour(detour: Detour): Promise<void> {
    const [token, { detours = 0 }] = [this.#token, this.#lease.flow];
    // `attempts` is reset, because a step with many detours uses many runners without any of them dying.
    await this.#lease.apply({
      attempts: undefined,
      detours: detours + 1 + ('branches' in detour ? detour.branches.length : 0),
    });
    await this.#machines.completeTask(token, { ...this.#state, ...detour });
    this.#repliedToken = token;
  }

  /** Releases the lease. Returns false if a task has arrived, because no other runner was woken for it. */
  leaveIfEmpty(): Promise<boolean> {
    return this.#releaseWith(this.#repliedToken ?? '');
  }

  /** Releases the lease before replying, so that the next runner finds the flow free. */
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
