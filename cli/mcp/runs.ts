// The runs that an MCP client has started. They keep running between the client's calls.
import { setTimeout as sleep } from 'node:timers/promises';
import { loadRunnable } from '../../shared/authoring/runnable.ts';
import type { EventOf, RunEvent } from '../../shared/contract/events.ts';
import type { StepError } from '../../shared/contract/run.ts';
import { isAtRest } from '../../shared/contract/stored-run.ts';
import { asError, ConflictError } from '../../shared/core/errors.ts';
import type { Debugger, PausedStep, Services } from '../../shared/engine/state/services.ts';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { createRun, type StartRequest } from '../../shared/runs/lifecycle/start.ts';
import { drive } from '../../shared/runtime/local/drive.ts';
import { sendLocalNotifications } from '../../shared/runtime/local/notifications.ts';
import { createRetry } from '../../shared/runtime/local/retry.ts';
import { localRunOptionsOf, type LocalRunOptions } from '../../shared/runtime/local/run-options.ts';
import { RunStore } from '../../shared/storage/run-store.ts';
import type { LogLevel } from '../../shared/workflow/parse/format.ts';
import { log, warn } from '../terminal.ts';

interface Pause {
  step: PausedStep;
  choose(choice: 'again' | 'onward'): void;
}

interface ActiveRun {
  folder: string;
  done: Promise<void>;
  /** Several branches can be paused. The client's calls apply to the first. */
  pauses: Pause[];
  /** These are the lines that the latest snippet logged. */
  logs: string[];
}

const isLog = (event: RunEvent): event is EventOf<`log.${LogLevel}`> => event.type.startsWith('log.');

export class McpRuns {
  readonly #services: Services;
  readonly #allowHosts: string[];
  readonly #active = new Map<string, ActiveRun>();
  readonly #shutdown = new AbortController();

  constructor(services: Services, allowHosts: string[]) {
    this.#services = services;
    this.#allowHosts = allowHosts;
  }

  storeOf(id: string): RunStore {
    return new RunStore(this.#services.storage, id);
  }

  async start(location: string, request: StartRequest, debug: boolean): Promise<string> {
    const { workflow, bundle, folder } = loadRunnable(location);
    const store = await createRun(this.#services, bundle, workflow, {
      ...request,
      driver: { folder, allowHosts: this.#allowHosts } satisfies LocalRunOptions,
    });
    return this.#drive(store, folder, debug);
  }

  async retry(id: string, debug: boolean): Promise<string> {
    const store = await createRetry(this.#services, this.storeOf(id), this.#allowHosts);
    return this.#drive(store, (await localRunOptionsOf(store)).folder ?? '.', debug);
  }

  #drive(store: RunStore, folder: string, debug: boolean): string {
    const active: ActiveRun = { folder, pauses: [], logs: [], done: Promise.resolve() };
    const pause: Debugger['pause'] = (step) => new Promise((choose) => active.pauses.push({ step, choose }));
    const services: Services = {
      ...this.#services,
      debugger: debug ? { pause } : undefined,
      onEvent: (event) => isLog(event) && active.pauses.length > 0 && active.logs.push(event.text),
    };
    active.done = drive(services, store, { pause: this.#shutdown.signal })
      .then(
        () => sendLocalNotifications(services, warn),
        (error: unknown) => log(asError(error).message, 'red'),
      )
      .finally(() => this.#active.delete(store.id));
    this.#active.set(store.id, active);
    return store.id;
  }

  /** Returns the run's record once the run ends, asks a question or pauses, or after `seconds` at the latest. */
  async waitForRecord(id: string, seconds: number): Promise<object> {
    const store = this.storeOf(id);
    const pausedAt = (): StepError | undefined => this.#active.get(id)?.pauses[0]?.step.error;
    const giveUpAt = Date.now() + seconds * 1000;
    while (!isAtRest(await store.run()) && !pausedAt() && Date.now() < giveUpAt) await sleep(50);
    return { pausedAt: pausedAt() ?? null, ...(await readRecord(store)) };
  }

  snapshot(id: string): Promise<string> {
    return this.#paused(id).pause.step.snapshot();
  }

  async snippet(id: string, code: string): Promise<{ text: string; hasFailed: boolean }> {
    const { pause, active } = this.#paused(id);
    active.logs = [];
    const { text, hasFailed } = await pause.step.run(code);
    return { text: [...active.logs, text].join('\n'), hasFailed };
  }

  async endPause(id: string, choice: 'again' | 'onward', freeOnceKey: boolean): Promise<void> {
    const { pause, active } = this.#paused(id);
    const key = choice === 'again' && !freeOnceKey ? pause.step.keyAtRisk() : undefined;
    if (key !== undefined)
      throw new ConflictError(
        `This step has already acted under the once key "${key}", so running it again can submit twice. Check on the site what it did. To run it again, also pass freeOnceKey: true.`,
      );
    if (choice === 'again') await pause.step.useFiles(loadRunnable(active.folder).bundle);
    active.pauses.shift();
    pause.choose(choice);
  }

  /** Pauses every run, so that `resume` can continue it later. */
  async pauseAll(): Promise<void> {
    this.#shutdown.abort();
    await Promise.all([...this.#active.values()].map(({ done }) => done));
  }

  #paused(id: string): { active: ActiveRun; pause: Pause } {
    const active = this.#active.get(id);
    const pause = active?.pauses[0];
    if (active && pause) return { active, pause };
    throw new ConflictError(
      `The run ${id} is not paused. Start one with debug: true, and it pauses when a script fails.`,
    );
  }
}
