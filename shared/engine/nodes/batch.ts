// The `batch` node. It runs between any two of its paths, and chooses the next: `setup`, an item's `flow` or its `check`.
import { randomBytes } from 'node:crypto';
import { describeCounts, type ItemStatus } from '../../contract/items.ts';
import type { StepError } from '../../contract/run.ts';
import { StepwrightError } from '../../core/errors.ts';
import type { Row, StoredBatch } from '../../storage/batches.ts';
import {
  fanOutOf,
  type BatchPath,
  type BatchPosition,
  type FanOut,
  type ItemInHand,
} from '../../storage/flow-items.ts';
import { countItems } from '../../storage/items.ts';
import type { BatchNode } from '../../workflow/model/graph.ts';
import type { BatchContext } from '../context.ts';
import type { Standing, Work } from '../state/item-ledger.ts';
import { failNode, follow, stepErrorOf, type NodePause, type NodeResult } from '../state/node-result.ts';
import { batchOf } from './batch-input.ts';
import { firstFailureOf, openBranches } from './fan-out.ts';

/** Items that need no work are passed over for this long in one step, so that a runner can be replaced in time. */
const longestSearchMs = 10_000;

interface Taken {
  item: ItemInHand;
  standing: Standing;
}

export async function runBatchNode(context: BatchContext, node: BatchNode): Promise<NodeResult | NodePause> {
  const { state, batches } = context;
  const batch = state.batch ? await batches.get(state.batch.number) : await batchOf(context, node);
  // Each path ends by going back to these variables. Borrowed ones would have the branch's item read again each time.
  if (!state.batch && state.branch?.item) await context.lendVariables();
  const position = state.batch ?? {
    node: node.key,
    number: batch.number,
    pass: randomBytes(5).toString('hex'),
    index: batch.first,
    setup: 'due',
    steps: state.seq + 1 - state.budgetSeq,
    spentMs: state.spentMs,
  };
  const step = new BatchStep(context, node, batch, position);
  const lanes = fanOutOf(state);
  return lanes ? step.join(lanes) : step.goOn();
}

class BatchStep {
  readonly #context: BatchContext;
  readonly #node: BatchNode;
  readonly #batch: StoredBatch;
  #position: BatchPosition;

  constructor(context: BatchContext, node: BatchNode, batch: StoredBatch, position: BatchPosition) {
    this.#context = context;
    this.#node = node;
    this.#batch = { ...batch };
    const mustSetUpAgain = position.setup === 'done' && context.hasLostPage();
    this.#position = mustSetUpAgain ? { ...position, setup: 'stale' } : position;
  }

  async goOn(): Promise<NodeResult | NodePause> {
    const { clock, signal, ledger, values } = this.#context;
    if (this.#position.stop) return this.#finish(await values.read(this.#position.stop));
    for (const until = clock.monotonic() + longestSearchMs; clock.monotonic() < until;) {
      signal.throwIfAborted();
      const taken = await this.#take();
      if (!taken) return this.#finish();
      const [{ index }, { item, standing }] = [this.#position, taken];
      const work = await ledger.workFor({ index, item }, standing, this.#node.check !== undefined);
      if (work.path) return this.#begin(item, work);
      await this.#putDown(item, work.status);
    }
    return this.#stay();
  }

  async join(lanes: FanOut): Promise<NodeResult> {
    return this.#finish(await firstFailureOf(this.#context, lanes));
  }

  get #hasFailedTooOften(): boolean {
    return (this.#batch.failing ?? 0) >= this.#node.stopAfter;
  }

  /** The item in hand, or else the next one. */
  async #take(): Promise<Taken | undefined> {
    const [{ ledger, signal }, { index, item }] = [this.#context, this.#position];
    if (item) return { item, standing: await ledger.standingOf(index, item.key, signal) };
    return this.#hasFailedTooOften ? undefined : this.#takeNext();
  }

  /** Moves on to the next row that is not rejected already, and that no other lane has. */
  async #takeNext(): Promise<Taken | undefined> {
    const { batches, ledger, signal, isRehearsal } = this.#context;
    const { first, total } = this.#batch;
    for (let { index } = this.#position; index < first + total; index++) {
      const row: Row = await batches.row(this.#batch, index);
      if (row.problem !== undefined || (this.#position.isLane && !(await this.#claim(index)))) continue;
      // A rehearsal takes no key, and tries an item even if a real run has done it.
      const key = isRehearsal ? null : row.key;
      const standing = await ledger.standingOf(index, key, signal);
      const { attempts } = standing.state;
      const item = { line: row.line, key, attempts, maxAttempts: attempts + this.#node.attempts };
      this.#position = { ...this.#position, index, item, restarts: undefined };
      return { item, standing };
    }
    return undefined;
  }

  /** Returns false if another lane has the item. */
  async #claim(index: number): Promise<boolean> {
    const [{ items, flowContext }, { pass }] = [this.#context, this.#position];
    const lane = flowContext.flowId;
    const { state } = await items.change(index, (found) => (found.pass === pass ? undefined : { pass, lane }));
    return state.lane === lane;
  }

  /** An item that this pass has not tried says nothing of how the site is doing, so it does not count. */
  async #putDown({ wasTried }: ItemInHand, status: ItemStatus): Promise<void> {
    const [{ batches }, batch, { index }] = [this.#context, this.#batch, this.#position];
    this.#position = { ...this.#position, index: index + 1, item: undefined };
    if (!wasTried || this.#hasFailedTooOften) return;
    if (status === 'failed' || status === 'unknown') {
      if (batch.lastFailed !== index) batch.failing = await batches.addFailing(batch.number, index);
      batch.lastFailed = index;
    } else if (batch.failing) await batches.update(batch.number, { failing: (batch.failing = 0) });
  }

  async #begin(item: ItemInHand, work: Work): Promise<NodeResult | NodePause> {
    const [context, node, position] = [this.#context, this.#node, this.#position];
    const { index, setup, isLane } = position;
    if (node.setup !== undefined && setup !== 'done') {
      // The first `setup` is for the whole batch, so no item pays for its failure.
      return this.#start('setup', node.setup, setup === 'due' ? undefined : item);
    }
    if (node.concurrency > 1 && !isLane) return this.#openLanes();
    const { value } = await context.batches.row(this.#batch, index);
    const data = context.data.with([{ node: node.key, name: 'item', value }]);
    if (work.path === 'check')
      return { ...this.#start('check', node.check ?? '', { ...item, keyOwner: work.keyOwner }), data };
    const attempts = item.attempts + 1;
    context.events.emit({
      type: 'item.started',
      node: node.key,
      item: index,
      line: item.line,
      key: item.key,
      attempt: attempts,
    });
    return { ...this.#start('flow', node.flow, { ...item, attempts, wasTried: true, isChecked: undefined }), data };
  }

  #start(path: BatchPath, node: string, item: ItemInHand | undefined): NodeResult {
    return { kind: 'batch', position: { ...this.#position, item }, start: { path, node } };
  }

  #stay(): NodeResult {
    return { kind: 'batch', position: this.#position };
  }

  /** The lanes start from the flow's stored position, so that must be up to date first. */
  async #openLanes(): Promise<NodeResult | NodePause> {
    const [{ state }, { first, total }, { index }] = [this.#context, this.#batch, this.#position];
    if (state.batch?.index !== index) return this.#stay();
    const count = Math.min(this.#node.concurrency, first + total - index);
    return {
      kind: 'pause',
      pause: await openBranches(this.#context, { count, concurrency: count, lendsBrowser: true }),
    };
  }

  /** `cause` is why the batch could not go on. */
  async #finish(cause?: StepError): Promise<NodeResult> {
    const [context, node, batch] = [this.#context, this.#node, this.#batch];
    if (this.#position.isLane) {
      const failed = cause && ({ status: 'failed', reason: 'batch_stopped', error: cause } as const);
      return { kind: 'end', ending: failed ?? { status: 'completed', outcome: 'success', result: null } };
    }
    const counts = await countItems(context.items.of(batch));
    const data = context.data.with([{ node: node.key, name: 'batch', value: { ...counts } }]);
    const report = { summary: describeCounts(counts), spentMs: this.#position.spentMs };
    const why = cause?.message ?? (await this.#whyStopped());
    if (why === undefined) {
      if (batch.isCarried) await context.batches.update(batch.number, { isCarried: undefined });
      return { ...follow(node.next), ...report, data };
    }
    const error = stepErrorOf(context, node, new StepwrightError('BatchStopped', `The batch has stopped. ${why}`));
    // The cause keeps its place in the script, and its screenshot.
    return {
      ...failNode(
        node,
        { ...cause, ...error, ...(cause && { file: cause.file, line: cause.line }) },
        'batch_stopped',
        data,
      ),
      ...report,
    };
  }

  async #whyStopped(): Promise<string | undefined> {
    const { failing, lastFailed } = this.#batch;
    if (!this.#hasFailedTooOften || lastFailed === undefined) return undefined;
    const { reason = '' } = await this.#context.items.state(lastFailed);
    const what = failing === 1 ? 'An item has' : `${failing} items in a row have`;
    return `${what} failed or become unknown. Once that is mended, continue with "retry". The last reason: ${reason}`;
  }
}
