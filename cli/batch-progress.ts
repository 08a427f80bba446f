// Shows how far a batch has got: as a bar on a terminal, and otherwise as a line now and then.
import type { EventOf, RunEvent } from '../shared/contract/events.ts';
import { describeCounts, hasOpenItems, ItemStatus, type ItemCounts } from '../shared/contract/items.ts';
import { formatCount } from '../shared/core/limits.ts';
import { describeItem } from './batch-report.ts';
import { log, setStatusLine } from './terminal.ts';

const barWidth = 16;
const msBetweenLines = 30_000;
const leastItemsForTenths = 50;
/** The pace is that of the last items, since a site's speed changes during a long run. */
const itemsInPace = 100;

export class BatchProgress {
  readonly #hasBar: boolean;
  /** The line of each item that is being worked on, by its index. */
  readonly #lines = new Map<number, number>();
  /** The flows that wait for an answer. A bar would overwrite their prompt. */
  readonly #asking = new Set<string | undefined>();
  /** When the first item started, and then when each of the last ones ended. */
  #times: number[] = [];
  #node: string | null = null;
  #counts: ItemCounts | undefined;
  #lastLine = { time: 0, tenths: 0 };

  constructor(hasBar: boolean) {
    this.#hasBar = hasBar;
  }

  note(event: RunEvent): void {
    const time = Date.parse(event.time);
    if (event.type === 'batch.started') {
      [this.#node, this.#counts, this.#times] = [event.node, event.items, []];
      this.#lastLine = { time, tenths: tenthsOf(event.items) };
    } else if (event.type === 'item.started') {
      this.#lines.set(event.item, event.line);
      if (this.#times.length === 0) this.#times.push(time);
    } else if (event.type === 'item.ended') this.#noteEnd(event, time);
    else if (event.type === 'run.waiting') this.#asking.add(event.flow);
    else if (event.type === 'step.completed' || event.type === 'step.failed') this.#asking.delete(event.flow);

    const counts = this.#counts;
    if (!counts || !this.#hasBar) return;
    // A batch that stops early leaves items pending, and the run may go on without it.
    if (event.type === 'step.failed' && event.node === this.#node && event.flow === undefined) this.#counts = undefined;
    const isShown = this.#counts !== undefined && counts.pending > 0 && this.#asking.size === 0;
    setStatusLine(isShown ? `${barOf(counts)} ${this.#describe(counts)}` : '');
  }

  /** The line for an event that is about a batch as a whole. */
  lineOf(event: RunEvent): Parameters<typeof log> | undefined {
    if (event.type === 'batch.started') return [`    ${describeCounts(event.items)}`];
    const isLastStep = event.type === 'step.completed' && event.node === this.#node && event.to !== event.node;
    if (!isLastStep || !event.summary || !this.#counts || !hasOpenItems(this.#counts)) return undefined;
    return [`! ${event.node}${event.to === null ? '' : ` → ${event.to}`} ${event.summary}`, 'yellow'];
  }

  /** Names the item that an event comes from. */
  labelOf({ item }: RunEvent): string | undefined {
    const line = item === undefined ? undefined : this.#lines.get(item);
    return line === undefined ? undefined : `line ${line}`;
  }

  #noteEnd(event: EventOf<'item.ended'>, time: number): void {
    const { item, node, status, reason, items } = event;
    [this.#node, this.#counts] = [node, items];
    // A skipped item takes no time, and would make the rest look quick.
    if (this.#lines.delete(item)) this.#times = [...this.#times.slice(-itemsInPace), time];
    // A done item has a reason if it was unknown until a check found it.
    if (status === 'done' ? reason !== null : status !== 'skipped')
      log(describeItem(event), status === 'done' ? 'green' : status === 'failed' ? 'red' : 'yellow');

    const tenths = tenthsOf(items);
    const isDue =
      (tenths > this.#lastLine.tenths && items.total >= leastItemsForTenths) ||
      time - this.#lastLine.time >= msBetweenLines;
    if (this.#hasBar || !isDue || items.pending === 0) return;
    this.#lastLine = { time, tenths };
    log(this.#describe(items), 'dim');
  }

  /** Such as "120/500, 4 min left: 118 done, 2 failed". */
  #describe(counts: ItemCounts): string {
    const { total, pending } = counts;
    const [first = 0, last = 0, ended] = [this.#times[0], this.#times.at(-1), this.#times.length - 1];
    const left = ended > 0 ? `, ${roughly(((last - first) / ended) * pending)} left` : '';
    const parts = ItemStatus.options.flatMap((status) =>
      status !== 'pending' && counts[status] ? [`${formatCount(counts[status])} ${status}`] : [],
    );
    return `${formatCount(total - pending)}/${formatCount(total)}${left}${parts.length > 0 ? `: ${parts.join(', ')}` : ''}`;
  }
}

function tenthsOf({ total, pending }: ItemCounts): number {
  return Math.floor((10 * (total - pending)) / total);
}

function barOf({ total, pending }: ItemCounts): string {
  return '█'.repeat(Math.floor((barWidth * (total - pending)) / total)).padEnd(barWidth, '░');
}

function roughly(ms: number): string {
  const [seconds, minutes] = [Math.ceil(ms / 1000), Math.round(ms / 60_000)];
  if (seconds < 90) return `${seconds} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
