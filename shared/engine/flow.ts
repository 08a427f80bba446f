import { Secrets } from '../credentials/secrets.ts';
import { Sandbox } from '../sandbox/host/sandbox.ts';
import type { FlowItem, RunRequest } from '../storage/run-items.ts';
import type { RunStore } from '../storage/run-store.ts';
import { loadVersion } from '../storage/versions.ts';
import { RunFiles } from '../system/files/run-files.ts';
import type { Bundle } from '../workflow/bundle.ts';
import type { Workflow } from '../workflow/graph.ts';
import { readStoredWorkflow } from '../workflow/read-workflow.ts';
import { EventLog } from './event-log.ts';
import { FlowBrowser } from './flow-browser.ts';
import { FlowData } from './flow-data.ts';
import type { Lease } from './lease.ts';
import { readRequest } from './request.ts';
import type { Services } from './services.ts';

const replaceableValues = ['queued', 'outputs', 'dictionary', 'cookies', 'checkpoint', 'ending'] as const;

interface Loaded {
  bundle: Bundle;
  request: RunRequest;
  secrets: Secrets;
  data: FlowData;
}

/** A flow that this process holds, with all that its steps share. Only the browser's page cannot be loaded again. */
export class Flow implements AsyncDisposable {
  readonly services: Services;
  readonly store: RunStore;
  readonly lease: Lease;
  readonly workflow: Workflow;
  readonly request: RunRequest;
  readonly secrets: Secrets;
  readonly events: EventLog;
  readonly files: RunFiles;
  readonly browser: FlowBrowser;
  /** As of the last commit. */
  data: FlowData;
  readonly #resources = new AsyncDisposableStack();
  #sandbox: Sandbox | undefined;

  private constructor(services: Services, store: RunStore, lease: Lease, { bundle, request, secrets, data }: Loaded) {
    this.services = services;
    this.store = store;
    this.lease = lease;
    this.workflow = readStoredWorkflow(bundle);
    this.request = request;
    this.secrets = secrets;
    this.data = data;
    this.events = this.#resources.use(new EventLog(store.events, secrets, services.onEvent));
    this.files = this.#resources.use(new RunFiles(services.storage, store.id, bundle));
    this.browser = this.#resources.use(new FlowBrowser(this));
  }

  static async open(services: Services, store: RunStore, lease: Lease): Promise<Flow> {
    const run = await store.run();
    const [bundle, request, credentials] = await Promise.all([
      loadVersion(services.storage.blobs, run.version),
      readRequest(store, services.cipher, run),
      services.credentialsOf(run.profile),
      // The last holder may have died between its commit and this.
      store.publishStep(lease.flow),
    ]);
    const secrets = new Secrets(request.tokenKey, credentials, run.profile);
    const data = await FlowData.read(store.values, lease.flow, request.inputs);
    return new Flow(services, store, lease, { bundle, request, secrets, data });
  }

  get state(): FlowItem {
    return this.lease.flow;
  }

  get sandbox(): Sandbox {
    return (this.#sandbox ??= this.#resources.use(new Sandbox()));
  }

  /** One conditional write. The values that it replaces are discarded afterwards. */
  async update(set: Partial<FlowItem>): Promise<void> {
    const before = this.state;
    await this.lease.update(set);
    for (const field of replaceableValues) if (field in set) await this.store.values.discard(before[field]);
  }

  get hasActed(): boolean {
    return this.state.actedAt === this.state.seq;
  }

  /** Whatever the world is about to see must be explained by what is stored, should this process die next. */
  async beforeOutwardCall(): Promise<void> {
    await this.files.save();
    if (!this.hasActed) await this.lease.update({ actedAt: this.state.seq });
    await this.lease.confirm();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#resources.disposeAsync();
  }
}
