import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { GetAccountSettingsCommand, InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { InputError, ServiceError } from '../core/errors.ts';
import { suggest } from '../core/text.ts';
import { Lease } from '../engine/lease.ts';
import type { RunServices, Stores } from '../engine/services.ts';
import { markCancelled } from '../runs/cancel.ts';
import { deleteRun } from '../runs/delete.ts';
import type { Driver } from '../runs/driver.ts';
import { hasEnded } from '../runs/record.ts';
import { reopenRun, type ResumeRequest } from '../runs/resume.ts';
import { createRun, type StartRequest } from '../runs/start.ts';
import { openExecutions } from '../storage/open-executions.ts';
import type { Blobs } from '../storage/ports.ts';
import type { RunStore } from '../storage/run-store.ts';
import { unpackBundle, type Bundle } from '../workflow/bundle.ts';
import { readStoredWorkflow } from '../workflow/read-workflow.ts';
import { connect, fromATerminal, type Connection } from './clients.ts';
import { findDeployment, missingAsset, readCatalogue, type CatalogueEntry, type Deployment } from './deployment.ts';
import type { Closing } from './machine-state.ts';
import { executionArn, functionName, machineName } from './names.ts';
import type { RunnerOptions } from './runner.ts';
import { StackSecrets } from './secrets.ts';
import { StepFunctions } from './step-functions.ts';
import { bucketBlobs, stackStores } from './stores.ts';

/** Starts and steers runs in a deployed stack. */
export class Stack implements Driver {
  readonly deployment: Deployment;
  readonly stores: Stores;
  readonly profiles: StackSecrets;
  readonly pollMs = 300;
  readonly #machines: StepFunctions;
  readonly #lambda: LambdaClient;
  readonly #assets: Blobs;

  constructor(connection: Connection, deployment: Deployment) {
    this.deployment = deployment;
    // A run shows as ended a moment before `finish` lets go of it.
    this.stores = { ...stackStores(connection, deployment, 'a command'), leaseWaitMs: 35_000 };
    this.profiles = new StackSecrets(connection, deployment.stack);
    this.#machines = new StepFunctions(connection);
    this.#lambda = connect(LambdaClient, connection);
    this.#assets = bucketBlobs(connection, deployment.assets);
  }

  static async open(name: string, connection = fromATerminal): Promise<Stack> {
    return new Stack(connection, await findDeployment(connection, name));
  }

  catalogue(): Promise<CatalogueEntry[]> {
    return readCatalogue(this.#assets, this.deployment);
  }

  /** The workflow as it was last deployed. */
  async bundleOf(workflow: string): Promise<Bundle> {
    const stream = await this.#assets.get((await this.#entryOf(workflow)).asset);
    if (!stream) throw missingAsset(this.deployment.stack);
    return unpackBundle(await buffer(stream));
  }

  /** The machine of `workflow` runs `bundle`, which need not be the version that it was compiled from. */
  async start(bundle: Bundle, request: StartRequest, workflow = bundle.name): Promise<RunStore> {
    const { id = randomUUID() } = request;
    const execution = this.#executionOf(workflow, id);
    const run = { ...request, id, execution };
    const store = await createRun(await this.#services(), bundle, readStoredWorkflow(bundle), run);
    try {
      await this.#launch(store, 'run.started');
    } catch (error) {
      // After an outage the execution may have started all the same. The sweep finds out.
      if (!(error instanceof ServiceError && error.isTransient)) await store.delete(await store.run());
      throw error;
    }
    return store;
  }

  /** A run that its machine is still running needs nothing. Any other gets a new execution. */
  async resume(store: RunStore, request: ResumeRequest, options: RunnerOptions = {}): Promise<void> {
    const run = await store.run();
    if (!hasEnded(run) && !(await this.isAbandoned(store))) {
      if (request.from === undefined && !request.latest) return;
      throw this.#stillRunning(store);
    }
    const workflows = await this.catalogue();
    // The machine of any workflow can run one that has since been removed from the stack.
    const { name } = workflows.find(({ name }) => name === run.workflow) ?? workflows[0] ?? { name: run.workflow };
    const execution = this.#executionOf(name, `${run.id}-resumed-${randomUUID().slice(0, 8)}`);
    {
      await using lease = await Lease.take(store, this.stores);
      await openExecutions(this.stores.storage).put(execution, { run: run.id, openedAt: Date.now() });
      await reopenRun(await this.#services(), store, lease, request);
      await lease.update({ execution, token: undefined, taskSeq: undefined });
      await store.updateRun({ set: { driver: await store.values.write(options) } });
    }
    await this.#launch(store, 'run.resumed');
  }

  async cancel(store: RunStore): Promise<void> {
    const execution = (await markCancelled(store))?.execution;
    if (!execution) return;
    await this.#machines.stop(execution);
    // The event for the stop calls it too, but that is best effort.
    const closing: Closing = { state: { run: store.id }, execution };
    const FunctionName = functionName(this.deployment.stack, 'finish');
    await this.#lambda.send(
      new InvokeCommand({ FunctionName, InvocationType: 'Event', Payload: JSON.stringify(closing) }),
    );
  }

  async delete(store: RunStore): Promise<void> {
    if (!hasEnded(await store.run()) && !(await this.isAbandoned(store))) throw this.#stillRunning(store);
    await deleteRun(this.stores, store);
  }

  async isAbandoned(store: RunStore): Promise<boolean> {
    const execution = (await store.findFlow())?.execution;
    const isRunning = execution && (await this.#machines.describe(execution))?.status === 'RUNNING';
    return !isRunning && !hasEnded(await store.run());
  }

  /** How many invocations the account's functions may have at once, less those that are reserved for others. */
  async lambdaSlots(): Promise<number> {
    const { AccountLimit } = await this.#lambda.send(new GetAccountSettingsCommand());
    return AccountLimit?.UnreservedConcurrentExecutions ?? 0;
  }

  #stillRunning({ id }: RunStore): InputError {
    const remedy = `Wait for it, or stop it with "cancel ${id} --stack ${this.deployment.stack}".`;
    return new InputError(`The run ${id} is still running. ${remedy}`);
  }

  async #services(): Promise<RunServices> {
    const cipher = await this.profiles.cipher({ mayCreate: true });
    return { ...this.stores, cipher, credentialsOf: (name) => this.profiles.credentialsOf(name) };
  }

  async #entryOf(workflow: string): Promise<CatalogueEntry> {
    const entries = new Map((await this.catalogue()).map((entry) => [entry.name, entry]));
    const entry = entries.get(workflow);
    if (entry) return entry;
    const remedy = `${suggest(workflow, entries.keys())} A new one needs "cdk deploy".`;
    throw new InputError(`The stack ${this.deployment.stack} has no workflow "${workflow}". ${remedy}`);
  }

  #executionOf(workflow: string, name: string): string {
    return executionArn(this.deployment.machines + machineName(this.deployment.stack, workflow), name);
  }

  async #launch(store: RunStore, type: string): Promise<void> {
    const [{ id, workflow }, { seq, detours = 0, execution = '' }] = await Promise.all([store.run(), store.flow()]);
    await store.events.append([{ time: new Date().toISOString(), type, node: null, id, workflow }]);
    await this.#machines.start({ run: id, flow: store.flowId, lead: execution, seq, since: seq + detours });
  }
}
