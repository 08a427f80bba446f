import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { hasEnded } from '../../../contract/stored-run.ts';
import { ConflictError } from '../../../core/errors.ts';
import { Lease } from '../../../engine/state/lease.ts';
import { retryRequest } from '../../../runs/items/retry.ts';
import { reopenRun, type ResumeRequest } from '../../../runs/lifecycle/resume.ts';
import { createRun, type Starter, type StartRequest } from '../../../runs/lifecycle/start.ts';
import { storeAnswer, type Answer } from '../../../runs/questions/answer.ts';
import type { Editor, Objects, Recordings, Service } from '../../../runs/service.ts';
import type { RunStore } from '../../../storage/run-store.ts';
import type { Bundle } from '../../../workflow/bundle/bundle.ts';
import { ProblemsError } from '../../../workflow/parse/problems.ts';
import { readStoredWorkflow } from '../../../workflow/parse/read-workflow.ts';
import type { Home } from '../home.ts';
import { LocalRuntime } from '../local-runtime.ts';
import { localObjects } from '../objects.ts';
import { createRetry } from '../retry.ts';
import type { LocalRunOptions } from '../run-options.ts';
import { FolderEditor } from './folder-editor.ts';
import { LocalRecordings } from './local-recordings.ts';
import type { Supervisor } from './supervisor.ts';
import type { WorkflowFolders } from './workflow-folders.ts';

/** The local service behind the API and the triggers of `serve`. */
export class LocalService extends LocalRuntime implements Service {
  readonly objects: Objects;
  readonly editor: Editor;
  readonly recordings: Recordings;
  readonly #folders: WorkflowFolders;
  readonly #supervisor: Supervisor;
  readonly #allowHosts: string[];

  constructor(
    home: Home,
    folders: WorkflowFolders,
    supervisor: Supervisor,
    allowHosts: string[],
    recordings: Recordings = new LocalRecordings(home, folders),
  ) {
    // A run shows as ended a moment before its lease is released.
    super({ ...home, leaseWaitMs: 2000 });
    this.objects = localObjects(home);
    this.editor = new FolderEditor(folders, home.storage);
    this.recordings = recordings;
    this.#folders = folders;
    this.#supervisor = supervisor;
    this.#allowHosts = allowHosts;
  }

  async workflowNames(): Promise<string[]> {
    return this.#folders.names();
  }

  async bundleOf(workflow: string): Promise<Bundle> {
    try {
      return this.#folders.get(workflow).bundle;
    } catch (cause) {
      throw cause instanceof ProblemsError
        ? new ConflictError(`The workflow ${workflow} must be fixed first.\n${cause.message}`, { cause })
        : cause;
    }
  }

  async start(bundle: Bundle, { id = randomUUID(), ...request }: StartRequest): Promise<RunStore> {
    await this.#supervisor.register(id);
    const folder = path.resolve(this.#folders.folderOf(bundle.name));
    const driver: LocalRunOptions = { folder, allowHosts: this.#allowHosts };
    const store = await createRun(this.stores, bundle, readStoredWorkflow(bundle), { ...request, id, driver });
    await this.#supervisor.poll();
    return store;
  }

  async resume(store: RunStore, request: ResumeRequest): Promise<void> {
    if (request.from !== undefined || request.latest || hasEnded(await store.run())) {
      await using lease = await Lease.take(store, this.stores);
      await reopenRun(this.stores, lease, request);
    }
    await this.#supervisor.wake(store.id);
  }

  async retry(store: RunStore, starter: Starter): Promise<RunStore> {
    const { workflow } = await store.run();
    if (this.#folders.names().includes(workflow)) {
      const bundle = await this.bundleOf(workflow);
      return this.start(bundle, await retryRequest(this.stores, this.stores.cipher, store, bundle, starter));
    }
    // A command has started the run, from a folder that is not served.
    const retry = await createRetry(this.stores, store, starter, this.#allowHosts);
    await this.#supervisor.register(retry.id);
    await this.#supervisor.poll();
    return retry;
  }

  /** This process takes up its own runs when they are due, and any run when it is answered. */
  override async isAbandoned(store: RunStore): Promise<boolean> {
    if ((await this.#supervisor.has(store.id)) || (await store.run()).status === 'waiting') return false;
    return super.isAbandoned(store);
  }

  protected override runFinally(store: RunStore): Promise<void> {
    return this.#supervisor.wake(store.id);
  }

  async answer(store: RunStore, request: Answer): Promise<void> {
    await storeAnswer(this.stores, store, this.stores.cipher, request);
    await this.#supervisor.wake(store.id);
  }
}
