import type { EvidenceLevel } from '../../contract/evidence.ts';
import type { RunRequest } from '../../contract/stored-run.ts';
import { own, type Json } from '../../core/json.ts';
import { Secrets } from '../../credentials/secrets.ts';
import type { FlowItem } from '../../storage/flow-items.ts';
import { OnceKeys } from '../../storage/once.ts';
import type { RunStore } from '../../storage/run-store.ts';
import type { Session } from '../../storage/session.ts';
import { loadVersion, saveVersion } from '../../storage/versions.ts';
import { RunFiles } from '../../system/files/run-files.ts';
import type { Bundle } from '../../workflow/bundle/bundle.ts';
import { placeholdersIn, type Scopes } from '../../workflow/expressions/templates.ts';
import { hasBatch, type Workflow } from '../../workflow/model/graph.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import { FlowBrowser } from '../browser/flow-browser.ts';
import { LiveView } from '../browser/live-view.ts';
import { FlowEvidence } from '../evidence/flow-evidence.ts';
import { EventLog, type EventOrigin } from '../state/event-log.ts';
import { FlowData } from '../state/flow-data.ts';
import type { FlowHarness } from '../state/harness.ts';
import { ItemLedger } from '../state/item-ledger.ts';
import type { Lease } from '../state/lease.ts';
import { readRequest } from '../state/request.ts';
import type { Services } from '../state/services.ts';
import { FlowModels } from './flow-models.ts';

/** What a branch in the same process takes from its parent. */
interface LoadedRun {
  /** Shared by all flows, since a debugger can replace what it holds. */
  version: { bundle: Bundle; workflow: Workflow };
  request: RunRequest;
  profile: string | undefined;
  evidenceLevel: EvidenceLevel | undefined;
  isRehearsal: boolean;
  secrets: Secrets;
  /** The credentials of the run's own profile. They differ from `secrets` in a branch with another profile. */
  runSecrets: Secrets;
}

/** A flow that this process holds, and what lasts from one of its steps to the next. Nodes never see it. */
export class Flow implements AsyncDisposable {
  readonly services: Services;
  readonly store: RunStore;
  readonly lease: Lease;
  readonly version: LoadedRun['version'];
  readonly request: RunRequest;
  readonly secrets: Secrets;
  readonly runSecrets: Secrets;
  readonly profile: string | undefined;
  readonly evidenceLevel: EvidenceLevel | undefined;
  readonly isRehearsal: boolean;
  readonly evidence: FlowEvidence;
  readonly session: Session;
  readonly events: EventLog;
  readonly files: RunFiles;
  readonly browser: FlowBrowser;
  readonly view: LiveView;
  readonly harness: FlowHarness | undefined;
  /** Set while the page is open to a person. */
  person: AsyncDisposable | undefined;
  readonly models = new FlowModels(this);
  /** As of the last commit. */
  data: FlowData;
  readonly #resources = new AsyncDisposableStack();

  private constructor(services: Services, lease: Lease, run: LoadedRun, data: FlowData) {
    const [{ store }, { branch }, { secrets }] = [lease, lease.flow, run];
    this.services = services;
    this.store = store;
    this.lease = lease;
    this.version = run.version;
    this.request = run.request;
    this.secrets = secrets;
    this.runSecrets = run.runSecrets;
    this.profile = run.profile;
    this.evidenceLevel = run.evidenceLevel;
    this.isRehearsal = run.isRehearsal;
    this.session = store.session(run.request.session);
    this.data = data;
    this.harness = services.harness?.attach(this);
    const origin = (): EventOrigin => ({
      ...(branch && { flow: store.flowId, branch: branch.index }),
      ...(branch?.name && { branchName: branch.name }),
      ...(this.itemIndex !== undefined && { item: this.itemIndex }),
    });
    this.events = this.#resources.use(new EventLog(store, { secrets, origin, onEvent: services.onEvent }));
    this.#resources.defer(() => lease.background.finish());
    const warn = (text: string): void => this.events.emit({ type: 'log.warning', node: this.state.node, text });
    this.files = this.#resources.use(
      new RunFiles(services.storage, store.id, this.bundle, { flowId: store.flowId, warn }),
    );
    this.evidence = this.#resources.use(new FlowEvidence(this));
    this.browser = this.#resources.use(new FlowBrowser(this));
    this.view = this.#resources.use(new LiveView(this));
    this.#resources.defer(() => this.closeToPerson());
  }

  static async open(services: Services, lease: Lease, parent?: Flow): Promise<Flow> {
    const { store } = lease;
    // The last holder may have died between its commit and publishing it.
    const [loaded] = await Promise.all([parent ?? loadRun(services, store), store.publishStep(lease.flow)]);
    const run = await withProfile(services, loaded, lease.flow.branch?.profile);
    return new Flow(
      services,
      lease,
      run,
      await FlowData.read(store.values, lease.flow, run.request.inputs, parent?.data),
    );
  }

  get bundle(): Bundle {
    return this.version.bundle;
  }

  get workflow(): Workflow {
    return this.version.workflow;
  }

  get state(): FlowItem {
    return this.lease.flow;
  }

  get keys(): OnceKeys {
    return new OnceKeys(this.services.storage, this.workflow.id);
  }

  get ledger(): ItemLedger {
    const { services: stores, store, keys, events, state, isRehearsal } = this;
    return new ItemLedger({ stores, store, keys, events, isRehearsal, node: state.batch?.node ?? state.node });
  }

  /** The index of the batch's item that the current step works for. */
  get itemIndex(): number | undefined {
    const { batch, branch } = this.state;
    return batch?.path && batch.item ? batch.index : branch?.sending?.index;
  }

  /** Whether the current step has made an outward call. */
  get hasActed(): boolean {
    return this.state.actedAt === this.state.seq;
  }

  async closeToPerson(): Promise<void> {
    const { person } = this;
    this.person = undefined;
    await person?.[Symbol.asyncDispose]();
  }

  async useVersion(bundle: Bundle): Promise<void> {
    await this.store.updateRun({ set: { version: await saveVersion(this.services.storage, bundle) } });
    Object.assign(this.version, { bundle, workflow: readStoredWorkflow(bundle) });
  }

  /** Reads only those keys of the session that `template` names. */
  async scopesFor(template: Json): Promise<Scopes> {
    const paths = new Set(placeholdersIn(template));
    const keys = [...paths].filter((path) => path.startsWith('session.')).map((path) => path.slice('session.'.length));
    const named = await Promise.all(keys.map(async (key) => [key, await this.session.get(key)] as const));
    const session = paths.has('session') ? await this.session.all() : (Object.fromEntries(named) as Json);
    const { variables, dictionary } = this.data;
    return { variables, dictionary, session, ...(hasBatch(this.workflow) && { item: own(variables, 'item') ?? null }) };
  }

  /** A secret answer must be masked everywhere, and it may have reached another flow in another process. */
  async loadSecretAnswers(): Promise<void> {
    if (![...this.workflow.nodes.values()].some((node) => node.type === 'ask' && node.secret)) return;
    for (const { sort: key, item } of await this.store.secrets.query()) {
      if (!this.secrets.has(key))
        this.secrets.add(key, { value: this.services.cipher.open(item.value, this.store.sealedAs.answer) });
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#resources.disposeAsync();
  }
}

async function loadRun(services: Services, store: RunStore): Promise<LoadedRun> {
  const run = await store.run();
  const [bundle, request, credentials] = await Promise.all([
    loadVersion(services.storage.blobs, run.version),
    readRequest(store, services.cipher, run),
    services.credentialsOf(run.profile),
  ]);
  const secrets = new Secrets(request.tokenKey, credentials, run.profile);
  const version = { bundle, workflow: readStoredWorkflow(bundle) };
  const { profile, evidence: evidenceLevel, isRehearsal = false } = run;
  return { version, request, profile, evidenceLevel, isRehearsal, secrets, runSecrets: secrets };
}

async function withProfile(services: Services, run: LoadedRun, profile: string | undefined): Promise<LoadedRun> {
  if (profile === undefined) return run;
  const { version, request, evidenceLevel, isRehearsal, runSecrets } = run;
  const secrets = new Secrets(request.tokenKey, await services.credentialsOf(profile, 'stored only'), profile);
  return { version, request, evidenceLevel, isRehearsal, runSecrets, profile, secrets };
}
