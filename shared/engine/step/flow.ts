import { Secrets } from '../../credentials/secrets.ts';
import { valuesDroppedBy } from '../../storage/flow-items.ts';
import type { FlowItem, RunRequest } from '../../storage/run-items.ts';
import type { RunStore } from '../../storage/run-store.ts';
import type { Session } from '../../storage/session.ts';
import { loadVersion, saveVersion } from '../../storage/versions.ts';
import { RunFiles } from '../../system/files/run-files.ts';
import type { Bundle } from '../../workflow/bundle/bundle.ts';
import type { Workflow } from '../../workflow/model/graph.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import { EventLog } from '../state/event-log.ts';
import { FlowBrowser } from '../browser/flow-browser.ts';
import { FlowData } from '../state/flow-data.ts';
import { FlowModel } from '../fallback/flow-model.ts';
import { FollowUps } from '../state/follow-ups.ts';
import type { Lease } from '../state/lease.ts';
import { FlowOnce } from '../state/once.ts';
import { readRequest } from '../state/request.ts';
import type { Services } from '../state/services.ts';

/** What is the same for all flows of a run. */
interface RunParts {
  /** A debugger can replace what this holds. */
  version: { bundle: Bundle; workflow: Workflow };
  request: RunRequest;
  profile: string | undefined;
  secrets: Secrets;
  /** Those of the run's own profile, where a branch has another. */
  runSecrets: Secrets;
}

/** A flow that this process holds, with all that its steps share. Only the browser's page cannot be loaded again. */
export class Flow implements AsyncDisposable {
  readonly services: Services;
  readonly store: RunStore;
  readonly lease: Lease;
  readonly version: RunParts['version'];
  readonly request: RunRequest;
  readonly secrets: Secrets;
  readonly runSecrets: Secrets;
  readonly profile: string | undefined;
  readonly once = new FlowOnce(this);
  readonly session: Session;

  readonly events: EventLog;
  readonly files: RunFiles;
  readonly browser: FlowBrowser;
  readonly model = new FlowModel(this);
  readonly followUps: FollowUps;
  /** As of the last commit. */
  data: FlowData;
  readonly #resources = new AsyncDisposableStack();

  private constructor(services: Services, store: RunStore, lease: Lease, run: RunParts, data: FlowData) {
    const { branch } = lease.flow;
    this.services = services;
    this.store = store;
    this.lease = lease;
    this.version = run.version;
    this.request = run.request;
    this.secrets = run.secrets;
    this.runSecrets = run.runSecrets;
    this.profile = run.profile;

    this.session = store.session(run.request.session);
    this.data = data;
    const origin = branch && { flow: store.flowId, branch: branch.index };
    this.events = this.#resources.use(new EventLog(store.events, run.secrets, services.onEvent, origin));
    this.followUps = this.#resources.use(new FollowUps());
    this.files = this.#resources.use(new RunFiles(services.storage, store.id, this.bundle, { isABranch: !!branch }));
    this.browser = this.#resources.use(new FlowBrowser(this));
  }

  /** `parent` lends what it has loaded to a branch in the same process. */
  static async open(services: Services, store: RunStore, lease: Lease, parent?: Flow): Promise<Flow> {
    // The last holder may have died between its commit and publishing it.
    const [run] = await Promise.all([parent ?? loadRun(services, store), store.publishStep(lease.flow)]);
    return new Flow(
      services,
      store,
      lease,
      await withProfile(services, run, lease.flow.branch?.profile),
      await FlowData.read(store.values, lease.flow, run.request.inputs),
    );
  }

  get bundle(): Bundle {
    return this.version.bundle;
  }

  get workflow(): Workflow {
    return this.version.workflow;
  }

  async useVersion(bundle: Bundle): Promise<void> {
    await this.store.updateRun({ set: { version: await saveVersion(this.services.storage.blobs, bundle) } });
    Object.assign(this.version, { bundle, workflow: readStoredWorkflow(bundle) });
  }

  get state(): FlowItem {
    return this.lease.flow;
  }

  /** One conditional write. The values that it replaces are discarded afterwards. */
  async update(set: Partial<FlowItem>): Promise<void> {
    const before = this.state;
    for (const stored of valuesDroppedBy(before, await this.lease.update(set)))
      this.followUps.begin(() => this.store.values.discard(stored));
  }

  /** They can have come to any flow, in any process. */
  async learnSecretAnswers(): Promise<void> {
    if (![...this.workflow.nodes.values()].some((node) => node.type === 'ask' && node.secret)) return;
    for (const { sort: key, item } of await this.store.secrets.query()) {
      if (!this.secrets.has(key))
        this.secrets.add(key, { value: this.services.cipher.open(item.value, this.store.answerOwner) });
    }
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

async function loadRun(services: Services, store: RunStore): Promise<RunParts> {
  const run = await store.run();
  const [bundle, request, credentials] = await Promise.all([
    loadVersion(services.storage.blobs, run.version),
    readRequest(store, services.cipher, run),
    services.credentialsOf(run.profile),
  ]);
  const secrets = new Secrets(request.tokenKey, credentials, run.profile);
  return {
    version: { bundle, workflow: readStoredWorkflow(bundle) },
    request,
    profile: run.profile,
    secrets,
    runSecrets: secrets,
  };
}

async function withProfile(services: Services, run: RunParts, profile: string | undefined): Promise<RunParts> {
  if (profile === undefined) return run;
  const { version, request, runSecrets } = run;
  return {
    version,
    request,
    runSecrets,
    profile,
    secrets: new Secrets(request.tokenKey, await services.credentialsOf(profile, 'stored only'), profile),
  };
}
