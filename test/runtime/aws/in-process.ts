// A stack in this process: the real runner, dispatch and engine over SQLite, with no AWS client and no real waiting.
import { onTestFinished } from 'vitest';
import { Clock } from '../../../shared/core/clock.ts';
import { defaultLeaseTimings } from '../../../shared/engine/state/services.ts';
import { storeAnswer } from '../../../shared/runs/questions/answer.ts';
import { timeoutSeconds } from '../../../shared/runtime/aws/function-settings.ts';
import { startExecution, wakeAnswered } from '../../../shared/runtime/aws/executions.ts';
import { serveFlow } from '../../../shared/runtime/aws/runner.ts';
import { prepare } from '../../support/engine.ts';
import { report } from '../../support/runs.ts';
import { site } from '../../support/site.ts';
import { StillClock } from '../still-clock.ts';
import { Machine } from './machine.ts';

export const lifetimeMs = timeoutSeconds.runner * 1000;

/** A node whose flow script requests each of these paths of the site, which spaces separate. */
export const visiting = (paths, more = {}) => ({
  exec: async ({ site, paths }) => {
    for (const path of paths.split(' ')) await Http.get(`${site}/${path}`, { timeout: 200_000 });
  },
  props: { site: '${variables.site}', paths },
  timeout: '4m',
  ...more,
});

// Calls of a runner, for `hold`.
export const isAnswer = ({ name }) => name === 'completeTask';
export const isStartUp = ({ name }) => name === 'services';
export const isCommit = (call) => sets(call, 'lastStep');
export const isRelease = (call) => sets(call, 'holder') && sets(call, 'token');
const sets = ({ name, args }, field) => name === 'update' && field in (args[1].set ?? {});

/** A run whose execution has started, and has sent no task yet. The site keeps `/slow` waiting until `answerSlow`. */
export async function startRun(nodes, { browser = undefined, ...options } = {}) {
  const [clock, slow, holds, runners] = [new StillClock(), Promise.withResolvers(), [], []];
  const server = await site({ '/slow': () => slow.promise.then(() => 'Slow'), '/form': '<input>' });
  const request = { id: 'run', execution: 'machine:run' };
  const prepared = await prepare({ nodes, browser }, { site: server, clock, request, ...options });
  const { store } = prepared;
  const processes = { self: 'a runner', stateOf: () => 'unknown' };
  const services = { ...prepared.services, processes, leaseTimings: defaultLeaseTimings };
  const machine = new Machine({
    stores: services,
    queue: { send: async (message) => void wake(message) },
    version: (await store.run()).version,
    nodes: Object.keys(nodes),
  });
  await startExecution(machine.client, store);

  function wake(message = { run: store.id, flow: store.flowId }) {
    const runner = new Runner(services, machine.client, holds, message);
    runners.push(runner);
    return runner;
  }

  onTestFinished(async () => {
    slow.resolve();
    await Promise.all(runners.map((runner) => runner.end()));
  });

  return {
    clock,
    store,
    stores: services,
    machine,
    /** One for each wake, in order. */
    runners,
    wake,
    visits: () => server.requests.map(({ path }) => path.slice(1)).filter((path) => path !== 'favicon.ico'),
    answerSlow: slow.resolve,
    /** Stops the next call that matches. Gives its `runner`, and the means to `proceed`, `lose` or `fail` it. */
    hold: (matches) => new Promise((resolve) => holds.push({ matches, resolve })),
    async answer(answer) {
      await storeAnswer(services, store, services.cipher, { answer });
      await wakeAnswered(store, machine.client);
    },
    /** Lets the machine go on to the end, and gives the run's record. */
    async finish() {
      await machine.finish();
      return report(store);
    },
  };
}

/** One invocation of the runner function. */
class Runner {
  remainingMs = lifetimeMs;
  /** Resolves to its reason for leaving. */
  left;
  #holds;
  #outcomes = [];
  #frozen;

  constructor(services, client, holds, wake) {
    this.#holds = holds;
    const { records, blobs, clock: shared } = services.storage;
    const clock = Object.assign(new Clock(), {
      now: () => shared.now(),
      monotonic: () => shared.monotonic(),
      sleep: (...args) => shared.sleep(...args),
      after: (...args) => shared.after(...args),
      every: (ms, callback) => shared.every(ms, () => this.#frozen || callback()),
    });
    const stores = { ...services, storage: { records: this.#watch(records), blobs, clock } };
    const host = {
      stores,
      machines: this.#watch(client),
      services: () => this.#call({ name: 'services' }, () => stores),
      lifetime: () => ({ totalMs: lifetimeMs, remainingMs: this.remainingMs }),
    };
    this.left = serveFlow(host, wake);
  }

  /** Its calls wait for `thaw`. Its heartbeats stop for good, so none can warn it before its next call. */
  freeze() {
    this.#frozen = Promise.withResolvers();
  }

  thaw() {
    this.#frozen?.resolve();
  }

  end() {
    this.remainingMs = 0;
    this.thaw();
    for (const outcome of this.#outcomes) outcome.resolve(true);
    return this.left;
  }

  #watch(port) {
    const method =
      (name) =>
      (...args) =>
        this.#call({ name, args }, () => port[name](...args));
    return new Proxy({}, { get: (_target, name) => method(name) });
  }

  async #call(call, work) {
    const index = this.#holds.findIndex(({ matches }) => matches(call));
    if (index >= 0 && !(await this.#stopAt(this.#holds.splice(index, 1)[0]))) return undefined;
    await this.#frozen?.promise;
    return work();
  }

  /** Resolves to whether the call is to be made. */
  #stopAt(hold) {
    const outcome = Promise.withResolvers();
    this.#outcomes.push(outcome);
    const [proceed, lose] = [() => outcome.resolve(true), () => outcome.resolve(false)];
    hold.resolve({ runner: this, proceed, lose, fail: outcome.reject });
    return outcome.promise;
  }
}
