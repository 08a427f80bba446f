import type { StoredStep } from '../contract/run.ts';
import type { RunItem, Stored } from '../contract/stored-run.ts';
import { inParallel } from '../core/async.ts';
import type { Clock } from '../core/clock.ts';
import { NotFoundError } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import { limits } from '../core/limits.ts';
import type { Sealed } from '../core/cipher.ts';
import { AgentStore } from './agents.ts';
import { AnswerKey } from './answer-keys.ts';
import { BatchStore } from './batches.ts';
import { claimOf } from './claims.ts';
import { EventStore } from './events.ts';
import { EvidenceStore } from './evidence.ts';
import { FigureStore, isFull } from './figures.ts';
import { runFolders, StoredFolder, type RunFolder } from './files.ts';
import {
  flowItems,
  rootFlow,
  type DictionaryState,
  type FlowItem,
  type LeaseState,
  type MailboxState,
  type StopRequest,
  type ViewerState,
} from './flow-items.ts';
import { ItemStore } from './items.ts';
import { LiveStore } from './live.ts';
import { openExecutions } from './open-executions.ts';
import type { Change, Clause, Storage } from './ports.ts';
import { questionItems, type QuestionItem } from './questions.ts';
import { indexKey, RunIndex } from './run-index.ts';
import { Session, type SessionValue } from './session.ts';
import { exists, isNew, ordinal, Table } from './table.ts';
import { Values } from './values.ts';

export class UnknownRunError extends NotFoundError {
  constructor(id: string) {
    super(`There is no run "${id}". List the runs with "stepwright runs".`);
  }
}

/** Everything that is stored for one run. */
export class RunStore {
  readonly id: string;
  readonly flowId: string;
  readonly clock: Clock;
  readonly values: Values;
  readonly events: EventStore;
  readonly evidence: EvidenceStore;
  readonly agents: AgentStore;
  readonly batches: BatchStore;
  readonly items: ItemStore;
  readonly live: LiveStore;
  readonly figures: FigureStore;
  readonly index: RunIndex;
  /** All of the run's flows, by id. */
  readonly flows: Table<FlowItem>;
  readonly questions: Table<QuestionItem>;
  /** The secret answers, by their questions' ids. */
  readonly secrets: Table<{ value: Sealed<string> }>;
  /** A closing that has an item here has delivered its files, and its ending is final. */
  readonly closings: Table<{ endedAt: string; lastEvent: number }>;
  readonly #storage: Storage;
  readonly #runs: Table<RunItem>;
  readonly #steps: Table<{ step: Stored<StoredStep> }>;

  constructor(storage: Storage, id: string, flowId = rootFlow) {
    if (!/^[\w-]{1,80}$/.test(id)) throw new UnknownRunError(id);
    this.id = id;
    this.flowId = flowId;
    this.clock = storage.clock;
    this.values = new Values(storage, id);
    this.events = new EventStore(storage.records, id);
    this.evidence = new EvidenceStore(storage, id);
    this.agents = new AgentStore(storage, id, this.values);
    this.questions = questionItems(storage.records, id);
    this.secrets = new Table(storage.records, `secrets#${id}`);
    this.closings = new Table(storage.records, `closings#${id}`);
    this.#storage = storage;
    this.#runs = new Table(storage.records, `run#${id}`);
    this.batches = new BatchStore(storage.records, id, this.values);
    this.items = new ItemStore(storage.records, id, this.#runs, this.batches, this.values);
    this.live = new LiveStore(storage.records, id);
    this.figures = new FigureStore(storage.records, id, this.values);
    this.index = new RunIndex(storage.records);
    this.flows = flowItems(storage.records, id);
    // The flow's item has the last step until the next commit.
    this.#steps = new Table(storage.records, `steps#${id}`, { mayLag: true });
  }

  folder(name: RunFolder): StoredFolder {
    return new StoredFolder(this.#storage, this.id, name);
  }

  session(given?: Record<string, SessionValue>): Session {
    return new Session(this.#storage, this.id, given);
  }

  /** The same run, seen from another of its flows. */
  ofFlow(flowId: string): RunStore {
    return new RunStore(this.#storage, this.id, flowId);
  }

  /** The run exists once the last of these writes is done. If callers race, the first one's items are kept. */
  async create(run: RunItem, flow: FlowItem): Promise<RunItem> {
    if (flow.execution)
      await openExecutions(this.#storage).put(flow.execution, { run: this.id, openedAt: this.clock.now() });
    await this.flows.put(this.flowId, flow, [isNew]);
    await this.addToIndex(run);
    return (await this.#runs.put('run', run, [isNew])) ? run : this.run();
  }

  /** The run is found by what its record shows of its request, so by no secret. */
  async addToIndex(run: RunItem): Promise<void> {
    const [{ inputs, message }, uploads] = await Promise.all([
      this.values.read(run.shown),
      this.folder('uploads').everything(),
    ]);
    // Lists come last, since a long one can use up the run's words.
    const values = Object.values(inputs).sort((a, b) => Number(Array.isArray(a)) - Number(Array.isArray(b)));
    const { workflow, profile = '', startedBy } = run;
    await this.index.add(run, [
      workflow,
      profile,
      startedBy?.name ?? '',
      ...uploads.keys(),
      ...textsIn([...values, message]),
    ]);
  }

  /** An expired run is hidden immediately, although it is deleted later. */
  async findRun({ evenIfExpired = false } = {}): Promise<RunItem | undefined> {
    const run = await this.#runs.get('run');
    return evenIfExpired || (run?.expiresAt ?? Infinity) > this.clock.now() ? run : undefined;
  }

  async run(): Promise<RunItem> {
    return (await this.findRun()) ?? this.#unknown();
  }

  findFlow(): Promise<FlowItem | undefined> {
    return this.flows.get(this.flowId);
  }

  async flow(): Promise<FlowItem> {
    return (await this.findFlow()) ?? this.#unknown();
  }

  updateRun(change: Change<RunItem>, when: Clause[] = []): Promise<RunItem | undefined> {
    return this.#runs.update('run', change, [exists, ...when]);
  }

  /** Changes the fields that need no lease. A flow's progress is changed through `Lease.apply`. */
  updateFlow(
    change: Change<StopRequest & DictionaryState & ViewerState & MailboxState & LeaseState>,
    when: Clause[] = [],
  ): Promise<FlowItem | undefined> {
    return this.flows.update(this.flowId, change, [exists, ...when]);
  }

  /** Copies the last step, its agent entries and a full tally from the flow's item to their own tables. It is safe to repeat. */
  async publishStep(flow: FlowItem): Promise<void> {
    const { seq, lastStep, lastStepOf, agentWrites, tally } = flow;
    await Promise.all([
      lastStep && isInRecord(flow) && this.#steps.put(ordinal(seq), { step: lastStep }),
      lastStep && typeof lastStepOf === 'object' && this.items.addStep(lastStepOf.item, lastStepOf.order, lastStep),
      tally && isFull(tally) && this.figures.publish(tally),
    ]);
    if (agentWrites) await this.agents.publish(await this.values.read(agentWrites));
  }

  async steps(flow: FlowItem): Promise<StoredStep[]> {
    const { seq, lastStep } = flow;
    const earlier = (await this.#steps.query()).filter(({ sort }) => sort < ordinal(seq)).map(({ item }) => item.step);
    return inParallel(lastStep && isInRecord(flow) ? [...earlier, lastStep] : earlier, (step) =>
      this.values.read(step),
    );
  }

  /** The AES-GCM associated data of each kind of value. Changing these texts makes stored values unreadable. */
  get sealedAs(): Record<'answer' | 'input' | 'request' | 'browserState', string> {
    const run = `run ${this.id}`;
    return {
      answer: `an answer for ${run}`,
      input: `a person's input to ${run}`,
      request: `the request of ${run}`,
      browserState: `the browser state of ${run}`,
    };
  }

  async clearQuestions(): Promise<void> {
    await inParallel(await this.questions.query(), async ({ item: { key, id, since } }) => {
      if (key) await new AnswerKey(this.#storage, key).remove(id, since);
    });
    await this.questions.clear();
  }

  /** The run item is deleted last, so that an interrupted deletion can be repeated. */
  async delete(run: RunItem): Promise<void> {
    await claimOf(this.#storage, this.id).update('claim', { set: { wasDeleted: true } }, [exists]);
    for (const name of runFolders) await this.folder(name).clear();
    await Promise.all([
      this.events.clear(),
      this.evidence.clear(),
      this.#steps.clear(),
      this.values.clear(),
      this.agents.clear(),
      this.batches.clear(),
      this.items.clear(),
      this.live.clear(),
      this.figures.clear(),
      this.clearQuestions(),
      this.secrets.clear(),
      this.closings.clear(),
      this.session().wipe(),
    ]);
    await this.#storage.blobs.deleteFolder(`runs/${this.id}`);
    await this.flows.clear();
    await this.index.remove(run);
    await this.#runs.clear();
    await this.index.runs.delete(indexKey(run));
  }

  #unknown(): never {
    throw new UnknownRunError(this.id);
  }
}

function textsIn(value: Json): string[] {
  if (typeof value === 'object') return Object.values(value ?? {}).flatMap(textsIn);
  return typeof value === 'boolean' ? [] : [String(value)];
}

/** The record must stay small however long a batch is. Each item has its own list of steps. */
function isInRecord({ branch, lastStepOf }: FlowItem): boolean {
  return !branch && lastStepOf !== 'batch' && (lastStepOf?.item ?? 0) < limits.itemsWithStepsInRecord;
}
