// The runs that an MCP client has started. They keep running between the client's calls.
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { quoted } from '../../shared/authoring/code.ts';
import { loadRunnable } from '../../shared/authoring/runnable.ts';
import type { EventOf, RunEvent } from '../../shared/contract/events.ts';
import type { StepError } from '../../shared/contract/run.ts';
import { isAtRest } from '../../shared/contract/stored-run.ts';
import { asError, ConflictError, InputError, NotFoundError } from '../../shared/core/errors.ts';
import type { JsonObject } from '../../shared/core/json.ts';
import type { Debugger, PausedStep, Services } from '../../shared/engine/state/services.ts';
import { details } from '../../shared/runs/access/audit.ts';
import { deleteRun } from '../../shared/runs/lifecycle/delete.ts';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import type { ResumeRequest } from '../../shared/runs/lifecycle/resume.ts';
import { createRun, type StartRequest } from '../../shared/runs/lifecycle/start.ts';
import { drive, type DriveOptions } from '../../shared/runtime/local/drive.ts';
import { sendLocalNotifications } from '../../shared/runtime/local/notifications.ts';
import { createRetry } from '../../shared/runtime/local/retry.ts';
import { localRunOptionsOf, type LocalRunOptions } from '../../shared/runtime/local/run-options.ts';
import { RunStore } from '../../shared/storage/run-store.ts';
import type { LogLevel } from '../../shared/workflow/parse/format.ts';
import { CommandAudit, localUser } from '../audit.ts';
import { log, warn } from '../terminal.ts';
import { blankPageWorkflow, type PageRequest } from './blank-page.ts';
import { Snippets } from './snippets.ts';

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
  snippets: Snippets;
  /** It is only there to hold a page open, and is deleted when it ends. */
  isOpenPage?: boolean;
  hasBegun?: boolean;
  failure?: Error;
}

const isLog = (event: RunEvent): event is EventOf<`log.${LogLevel}`> => event.type.startsWith('log.');

export class McpRuns {
  readonly #services: Services;
  readonly #allowHosts: string[];
  readonly audit: CommandAudit;
  readonly #active = new Map<string, ActiveRun>();
  readonly #shutdown = new AbortController();

  constructor(services: Services, allowHosts: string[]) {
    this.#services = services;
    this.audit = new CommandAudit(services.storage, 'mcp');
    this.#allowHosts = allowHosts;
  }

  storeOf(id: string): RunStore {
    return new RunStore(this.#services.storage, id);
  }

  async start(location: string, request: StartRequest, debug: boolean): Promise<string> {
    const { workflow, bundle, folder } = loadRunnable(location);
    const store = await createRun(this.#services, bundle, workflow, {
      ...request,
      startedBy: localUser('mcp'),
      driver: { folder, allowHosts: this.#allowHosts } satisfies LocalRunOptions,
    });
    this.#drive(store, folder, debug);
    return store.id;
  }

  /** Returns the id of a run that is paused at the page. */
  async open({ url, ...request }: PageRequest & { url: string }): Promise<string> {
    const { bundle, workflow } = blankPageWorkflow(request);
    const { inputs, profile } = request;
    const store = await createRun(this.#services, bundle, workflow, {
      inputs,
      profile,
      cookies: {},
      uploads: [],
      startedBy: localUser('mcp'),
    });
    const active = this.#drive(store, '.', true);
    active.isOpenPage = true;
    try {
      while (active.pauses.length === 0 && this.#active.has(store.id)) await sleep(50);
      const [pause] = active.pauses;
      if (!pause)
        throw active.failure ?? new InputError(`No page could be opened. ${(await readRecord(store)).error?.message}`);
      const code = `await page.goto(${quoted(url)});`;
      const { text, hasFailed } = await pause.step.run(`page.setDefaultNavigationTimeout(30_000); ${code}`);
      if (hasFailed) throw new InputError(text);
      active.snippets.add(code);
      return store.id;
    } catch (error) {
      await this.#discard(store.id, active);
      throw error;
    }
  }

  async close(id: string): Promise<void> {
    const active = this.#active.get(id);
    if (!active?.isOpenPage)
      throw new ConflictError(`${id} is not a page that open has opened. To stop a run, use cancel.`);
    await this.#discard(id, active);
  }

  async #discard(id: string, active: ActiveRun): Promise<void> {
    active.pauses.shift()?.choose('onward');
    await active.done;
    await deleteRun(this.#services, this.storeOf(id));
  }

  /** Returns once the run has been reopened, so that its record no longer shows the old ending. */
  async resume(
    id: string,
    { from, latest }: { from?: string | undefined; latest: boolean },
    debug: boolean,
  ): Promise<string> {
    if (this.#active.has(id))
      throw new ConflictError(`The run ${id} is still under way. Use get_run, answer or go_on.`);
    const store = this.storeOf(id);
    const { folder } = await localRunOptionsOf(store);
    if (latest && !folder)
      throw new InputError("The workflow's folder was not recorded for this run. Leave out latest.");
    const active = this.#drive(store, folder ?? '.', debug, {
      from,
      latest: latest && folder ? loadRunnable(folder).bundle : undefined,
    });
    while (!active.hasBegun && this.#active.has(id)) await sleep(50);
    if (active.failure) throw active.failure;
    return id;
  }

  async retry(id: string, debug: boolean): Promise<string> {
    const store = await this.audit.ofRun(this.storeOf(id), 'retry', details.retry(), () =>
      createRetry(this.#services, this.storeOf(id), { startedBy: localUser('mcp') }, this.#allowHosts),
    );
    this.#drive(store, (await localRunOptionsOf(store)).folder ?? '.', debug);
    return store.id;
  }

  #drive(store: RunStore, folder: string, debug: boolean, resume?: ResumeRequest): ActiveRun {
    const active: ActiveRun = { folder, pauses: [], logs: [], snippets: new Snippets(), done: Promise.resolve() };
    const pause: Debugger['pause'] = (step) => new Promise((choose) => active.pauses.push({ step, choose }));
    const services: Services = {
      ...this.#services,
      debugger: debug ? { pause } : undefined,
      onEvent: (event) => {
        active.hasBegun = true;
        if (isLog(event) && active.pauses.length > 0) active.logs.push(event.text);
      },
    };
    const audit: DriveOptions['audit'] = (reopen) =>
      this.audit.ofRun(store, 'resume', details.resume({ from: resume?.from, latest: !!resume?.latest }), reopen);
    active.done = drive(services, store, { resume, audit, pause: this.#shutdown.signal })
      .then(
        () => sendLocalNotifications(services, warn),
        (error: unknown) => log((active.failure = asError(error)).message, 'red'),
      )
      .finally(() => this.#active.delete(store.id));
    this.#active.set(store.id, active);
    return active;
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

  async screenshot(id: string): Promise<Buffer> {
    const pause = this.#active.get(id)?.pauses[0];
    if (pause) return pause.step.screenshot();
    const store = this.storeOf(id);
    const { error, steps } = await readRecord(store);
    const file = [error, ...steps.map((step) => step.error).reverse()].find((each) => each?.screenshot)?.screenshot;
    const downloads = store.folder('downloads');
    const entry = file && (await downloads.entry(file.slice('downloads'.length)));
    if (!entry)
      throw new NotFoundError(
        `The run ${id} is not paused, and has no screenshot of a failure. Use open, or run with debug: true.`,
      );
    return buffer(await downloads.open(entry));
  }

  /** A snippet that has failed has no number. */
  async snippet(id: string, code: string): Promise<{ text: string; number: number | undefined }> {
    const { pause, active } = this.#paused(id);
    active.logs = [];
    const { text, hasFailed } = await pause.step.run(code);
    return { text: [...active.logs, text].join('\n'), number: hasFailed ? undefined : active.snippets.add(code) };
  }

  /** Gives `save` the snippets with these numbers, or else those that are not saved yet, and the args that they had. */
  useSnippets<T>(
    id: string,
    numbers: number[] | undefined,
    save: (code: string[], args: JsonObject | undefined) => T,
  ): T {
    const { pause, active } = this.#paused(id);
    const saved = save(active.snippets.take(numbers), pause.step.args);
    active.snippets.markSaved(numbers);
    return saved;
  }

  async endPause(id: string, choice: 'again' | 'onward', freeOnceKey: boolean): Promise<void> {
    const { pause, active } = this.#paused(id);
    if (active.isOpenPage) throw new ConflictError(`${id} is an open page, with no run to go on. Use close.`);
    const key = choice === 'again' && !freeOnceKey ? pause.step.keyAtRisk() : undefined;
    if (key !== undefined)
      throw new ConflictError(
        `This step has already acted under the once key "${key}", so running it again can submit twice. Check on the site what it did. To run it again, also pass freeOnceKey: true.`,
      );
    if (choice === 'again') await pause.step.useFiles(loadRunnable(active.folder).bundle);
    active.pauses.shift();
    active.snippets.markSaved();
    pause.choose(choice);
  }

  /** Pauses every run, so that `resume` can continue it later. */
  async pauseAll(): Promise<void> {
    for (const [id, active] of this.#active) if (active.isOpenPage) await this.#discard(id, active);
    this.#shutdown.abort();
    await Promise.all([...this.#active.values()].map(({ done }) => done));
  }

  #paused(id: string): { active: ActiveRun; pause: Pause } {
    const active = this.#active.get(id);
    const pause = active?.pauses[0];
    if (active && pause) return { active, pause };
    throw new ConflictError(
      `The run ${id} is not paused. Use open, or start a run with debug: true, which pauses when a script fails.`,
    );
  }
}
