// Stands in for Step Functions: the client that the functions call, and the loop of infra/states.ts.
import { randomUUID } from 'node:crypto';
import { closeRun } from '../../../shared/runtime/aws/close.ts';
import { awaitAnswer, dispatch } from '../../../shared/runtime/aws/dispatch.ts';
import { handoffError, routes, transitionId } from '../../../shared/runtime/aws/machine-state.ts';

/** No task times out by itself. A test that wants a retry calls `send` again. */
export class Machine {
  /** Each reply so far: a route, a transition such as `first to second`, or `Handoff`. */
  told = [];
  /** The input of the next task. */
  state;
  version;
  #stores;
  #queue;
  #names;
  #tasks = new Map();

  constructor({ stores, queue, version, nodes }) {
    this.version = version;
    this.#stores = stores;
    this.#queue = queue;
    this.#names = new Map(nodes.flatMap((from) => nodes.map((to) => [transitionId(from, to), `${from} to ${to}`])));
  }

  client = {
    start: async (state) => void (this.state = state),
    completeTask: async (token, answer) => this.#reply(token, JSON.parse(JSON.stringify(answer))),
    releaseTask: async (token, cause) => this.#reply(token, { error: handoffError, cause }),
    heartbeat: async (token) => void this.#tasks.get(token).heartbeats++,
  };

  /** Sends a task with a new token. `reply` is a promise, and `deliver` sends the same task again. */
  async send(state = this.state) {
    const task = this.#newTask(state);
    task.deliver = () => dispatch(this.#stores.storage, this.#queue, task.payload);
    await task.deliver();
    return task;
  }

  /** Enters the state that waits for the answer to a question. */
  async ask() {
    const task = this.#newTask(this.state);
    await awaitAnswer(this.#stores.storage.records, { ...task.payload, isAsking: true });
    return task;
  }

  /** Sends a task, and gives its reply. */
  async step() {
    return (await this.send()).reply;
  }

  /** Goes on by itself to the run's end, and closes it. A wait passes at once, and a question goes unanswered. */
  async finish() {
    const { run, lead } = await this.#follow();
    await closeRun(this.#stores, this.client, { run, execution: lead });
  }

  async #follow() {
    for (;;) {
      const { run, flow, lead, seq, since, next, seconds, branches } = this.state;
      if (next === routes.finish || next === routes.branchEnded) return this.state;
      if (next === routes.wait || next === routes.ask) await this.#stores.storage.clock.skip(seconds * 1000);
      if (next === routes.successor) this.state = { run, flow, lead, seq, since };
      if (next === routes.branches) {
        const parent = this.state;
        for (const branch of branches) {
          this.state = { run, flow: branch, lead, seq: 0, since: 0 };
          await this.#follow();
        }
        this.state = { ...parent, joined: { all: true } };
      }
      while ((await this.step()).error === handoffError);
    }
  }

  #newTask(state) {
    // A loop of steps that never yields would keep the test's own timeout from firing.
    if (this.#tasks.size > 100) throw new Error(`The machine is going round in circles: ${this.told.slice(0, 10)}`);
    const { promise: reply, resolve } = Promise.withResolvers();
    const task = { payload: { state, token: randomUUID(), version: this.version }, heartbeats: 0, reply, resolve };
    this.#tasks.set(task.payload.token, task);
    return task;
  }

  #reply(token, reply) {
    if (reply.error) this.told.push('Handoff');
    else if (reply.next) {
      this.told.push(this.#names.get(reply.next) ?? reply.next);
      this.state = reply;
    }
    this.#tasks.get(token).resolve(reply);
  }
}
