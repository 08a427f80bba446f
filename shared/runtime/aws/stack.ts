import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { hasEnded } from '../../contract/stored-run.ts';
import type { Cipher } from '../../core/cipher.ts';
import { ConflictError, NotFoundError, ServiceError } from '../../core/errors.ts';
import { suggest } from '../../core/text.ts';
import type { Profiles } from '../../credentials/profiles.ts';
import { EventLog } from '../../engine/state/event-log.ts';
import { Lease } from '../../engine/state/lease.ts';
import type { RunServices, Stores } from '../../engine/state/services.ts';
import { retryRequest } from '../../runs/items/retry.ts';
import { requestCancel } from '../../runs/lifecycle/cancel.ts';
import { deleteRun } from '../../runs/lifecycle/delete.ts';
import { reopenRun, type ResumeRequest } from '../../runs/lifecycle/resume.ts';
import { createRun, type Starter, type StartRequest } from '../../runs/lifecycle/start.ts';
import { storeAnswer, UnheardAnswerError, type Answer } from '../../runs/questions/answer.ts';
import { withdrawLostQuestions } from '../../runs/questions/withdraw.ts';
import { joinLock } from '../../runs/queue/lock.ts';
import type { Objects, Service } from '../../runs/service.ts';
import type { FlowItem } from '../../storage/flow-items.ts';
import { openExecutions } from '../../storage/open-executions.ts';
import type { Blobs } from '../../storage/ports.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { loadVersion } from '../../storage/versions.ts';
import { unpackBundle, type Bundle } from '../../workflow/bundle/bundle.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import { shortRetries, type RetryPolicy } from './clients.ts';
import { findDeployment, missingAsset, readCatalogue, type CatalogueEntry, type Deployment } from './deployment.ts';
import { startExecution, startLockHolder, wakeAnswered, wakeForPerson } from './executions.ts';
import { Functions } from './functions.ts';
import { executionArn, machineName } from './names.ts';
import { S3Objects } from './objects.ts';
import type { RunnerOptions } from './runner.ts';
import { StackSecrets } from './secrets.ts';
import { StepFunctions } from './step-functions.ts';
import { bucketBlobs, stackStores } from './stores.ts';

/** Starts and controls runs in a deployed stack. */
export class Stack implements Service {
  readonly deployment: Deployment;
  readonly stores: Stores;
  readonly profiles: StackSecrets;
  readonly operator: Profiles;
  readonly objects: Objects;
  readonly functions: Functions;
  readonly pollMs = 300;
  readonly #machines: StepFunctions;
  readonly #assets: Blobs;
  /** These are cached, because they change only with the deployment. */
  #catalogue: CatalogueEntry[] | undefined;
  #lastBundle: Bundle | undefined;

  constructor(retries: RetryPolicy, deployment: Deployment) {
    this.deployment = deployment;
    // A run shows as ended a moment before `finish` releases its lease.
    this.stores = { ...stackStores(retries, deployment, 'a command'), leaseWaitMs: 35_000 };
    this.profiles = new StackSecrets(retries, deployment.stack);
    this.operator = new StackSecrets(retries, deployment.stack, 'operator');
    this.#machines = new StepFunctions(retries);
    this.functions = new Functions(retries, deployment.stack);
    this.objects = new S3Objects(retries, deployment.bucket);
    this.#assets = bucketBlobs(retries, deployment.assets);
  }

  static async open(name: string, retries = shortRetries): Promise<Stack> {
    return new Stack(retries, await findDeployment(retries, name));
  }

  async catalogue(): Promise<CatalogueEntry[]> {
    return (this.#catalogue ??= await readCatalogue(this.#assets, this.deployment));
  }

  async workflowNames(): Promise<string[]> {
    return (await this.catalogue()).map(({ name }) => name);
  }

  /** The workflow as it was last deployed. */
  async bundleOf(workflow: string): Promise<Bundle> {
    if (this.#lastBundle?.name === workflow) return this.#lastBundle;
    const stream = await this.#assets.get((await this.#entryOf(workflow.normalize('NFC'))).asset);
    if (!stream) throw missingAsset(this.deployment.stack);
    return (this.#lastBundle = unpackBundle(await buffer(stream)));
  }

  /** The machine of `workflow` runs `bundle`, which need not be the version that it was compiled from. */
  async start(bundle: Bundle, request: StartRequest, workflow = bundle.name): Promise<RunStore> {
    const { id = randomUUID() } = request;
    const execution = this.#executionOf(workflow, id);
    const run = { ...request, id, execution };
    const store = await createRun(await this.#services(), bundle, readStoredWorkflow(bundle), run);
    try {
      await this.#launch(store);
    } catch (error) {
      // After a transient error the execution may have started anyway, and an idempotent request may be retried.
      const mayStillRun = request.fingerprint !== undefined || (error instanceof ServiceError && error.isTransient);
      if (!mayStillRun) await store.delete(await store.run());
      throw error;
    }
    return store;
  }

  /** Starts a new execution for the run, unless its execution is still running. */
  async resume(store: RunStore, request: ResumeRequest, options: RunnerOptions = {}): Promise<void> {
    const run = await store.run();
    if (!hasEnded(run) && !(await this.isAbandoned(store))) {
      if (request.from === undefined && !request.latest) return;
      throw this.#stillRunning(store);
    }
    const name = await this.#machineFor(run.workflow);
    const execution = this.#executionOf(name, `${run.id}-resumed-${randomUUID().slice(0, 8)}`);
    {
      await using lease = await Lease.take(store, this.stores);
      await openExecutions(this.stores.storage).put(execution, { run: run.id, openedAt: store.clock.now() });
      await reopenRun(await this.#services(), lease, request);
      await lease.apply({ execution, token: undefined, taskSeq: undefined });
      await store.updateRun({ set: { driver: await store.values.write(options) } });
    }
    await new EventLog(store).write({
      type: 'run.resumed',
      node: null,
      id: run.id,
      workflow: run.workflow,
      isRehearsal: run.isRehearsal,
    });
    await this.#launch(store);
  }

  async retry(store: RunStore, starter: Starter, options: RunnerOptions = {}): Promise<RunStore> {
    const { workflow, version } = await store.run();
    const isDeployed = (await this.workflowNames()).includes(workflow);
    const bundle = await (isDeployed ? this.bundleOf(workflow) : loadVersion(this.stores.storage.blobs, version));
    const request = await retryRequest(this.stores, await this.cipher(), store, bundle, starter);
    return this.start(bundle, { ...request, driver: options }, await this.#machineFor(workflow));
  }

  async answer(store: RunStore, request: Answer): Promise<void> {
    if ((await store.run()).status === 'waiting' && (await this.isAbandoned(store))) {
      const cause = 'its workflow was removed from the stack, or its execution has ended';
      const remedy = 'Resume the run and then answer again, or cancel it.';
      throw new UnheardAnswerError(`The run ${store.id} cannot take an answer, because ${cause}. ${remedy}`);
    }
    try {
      await storeAnswer(this.stores, store, await this.profiles.cipher({ mayCreate: false }), request);
    } finally {
      // This also runs for a duplicate answer, because the first caller may have died before waking the flow.
      await wakeAnswered(store, this.#machines);
    }
  }

  wakeForPerson(flow: FlowItem): Promise<void> {
    return wakeForPerson(this.stores, this.#machines, flow);
  }

  async cancel(store: RunStore): Promise<void> {
    const { execution, closing } = (await requestCancel(store)) ?? {};
    if (!execution || (closing && !(await this.isAbandoned(store)))) return;
    await this.#machines.stop(execution);
    // The execution's status event also calls `finish`, but that event can be lost.
    await this.functions.callFinish({ state: { run: store.id }, execution });
  }

  async delete(store: RunStore): Promise<void> {
    if (!hasEnded(await store.run()) && !(await this.isAbandoned(store))) throw this.#stillRunning(store);
    await deleteRun(this.stores, store);
  }

  async isAbandoned(store: RunStore): Promise<boolean> {
    const execution = (await store.findFlow())?.execution;
    const isRunning = execution && (await this.#canContinue(execution));
    const run = await store.run();
    return !isRunning && !hasEnded(run) && run.status !== 'queued';
  }

  async withdrawLostQuestions(store: RunStore): Promise<void> {
    if (await withdrawLostQuestions(this.stores, store)) await wakeAnswered(store, this.#machines);
  }

  cipher(): Promise<Cipher> {
    return this.profiles.cipher({ mayCreate: true });
  }

  /** An execution of a deleted state machine shows as running until its next transition, which ends it. */
  async #canContinue(execution: string): Promise<boolean> {
    const hasMachine = (await this.catalogue()).some(({ name }) => execution.startsWith(this.#executionOf(name, '')));
    return hasMachine && (await this.#machines.describe(execution))?.status === 'RUNNING';
  }

  #stillRunning({ id }: RunStore): ConflictError {
    const remedy = `Wait for it, or stop it with "cancel ${id} --stack ${this.deployment.stack}".`;
    return new ConflictError(`The run ${id} is still running. ${remedy}`);
  }

  async #services(): Promise<RunServices> {
    return { ...this.stores, cipher: await this.cipher(), credentialsOf: (name) => this.profiles.credentialsOf(name) };
  }

  async #entryOf(workflow: string): Promise<CatalogueEntry> {
    const entries = new Map((await this.catalogue()).map((entry) => [entry.name, entry]));
    const entry = entries.get(workflow);
    if (entry) return entry;
    const remedy = `${suggest(workflow, entries.keys())} A new one needs "cdk deploy".`;
    throw new NotFoundError(`The stack ${this.deployment.stack} has no workflow "${workflow}". ${remedy}`);
  }

  /** The machine of any workflow can run one that has since been removed from the stack. */
  async #machineFor(workflow: string): Promise<string> {
    const names = await this.workflowNames();
    return names.includes(workflow) ? workflow : (names[0] ?? workflow);
  }

  #executionOf(workflow: string, name: string): string {
    return executionArn(this.deployment.machines + machineName(this.deployment.stack, workflow), name);
  }

  /** This is safe to repeat. It starts at most one execution, and none for a closed run. */
  async #launch(store: RunStore): Promise<void> {
    const run = await store.run();
    if (!run.lock || run.status !== 'queued') return startExecution(this.#machines, store);
    await joinLock(this.stores, run);
    await startLockHolder(this.stores, this.#machines, run.lock.id);
  }
}
