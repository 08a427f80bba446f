// How often each node ran, failed and fell back, and how long it took. A flow counts its steps in its own item, so the
// commit counts each exactly once and at no further write. A tally that is complete moves to the run's table.
import type { StoredStep } from '../contract/run.ts';
import type { Stored } from '../contract/stored-run.ts';
import { inParallel } from '../core/async.ts';
import { jsonBytes } from '../core/json.ts';
import type { Records } from './ports.ts';
import { Table } from './table.ts';
import { inlineBytes, type Values } from './values.ts';

export interface NodeFigures {
  node: string;
  failures?: number;
  fallbacks?: number;
  modelCalls?: number;
  /** The steps, in groups of about the same duration, shortest first: how many, and their milliseconds together. */
  times: [steps: number, ms: number][];
}

/** The figures of some consecutive steps of one flow. */
export interface Tally {
  id: string;
  nodes: NodeFigures[];
}

/** The durations in a group differ by at most this factor. */
const groupWidth = 1.1;
const counts = ['failures', 'fallbacks', 'modelCalls'] as const;

export function tallyId(flowId: string, firstSeq: number): string {
  return `${flowId}#${firstSeq}`;
}

/** A flow's item must stay small, so the flow's next step begins another tally. */
export function isFull({ nodes }: Tally): boolean {
  return jsonBytes(nodes) > inlineBytes / 2;
}

export function figuresOf({ node, ms, error, fellBack, modelCalls, wasNotRun }: StoredStep): NodeFigures[] {
  if (wasNotRun) return [];
  const verdict = fellBack ? { fallbacks: 1 } : error && { failures: 1 };
  return [{ node, ...verdict, ...(modelCalls && { modelCalls }), times: [[1, ms]] }];
}

/** Returns one entry for each node. */
export function sumOf(figures: NodeFigures[]): NodeFigures[] {
  const groupOf = ([steps, ms]: [number, number]): number =>
    Math.floor(Math.log(1 + ms / steps) / Math.log(groupWidth));
  return [...Map.groupBy(figures, ({ node }) => node)].map(([node, parts]) => {
    const groups = Map.groupBy(
      parts.flatMap(({ times }) => times),
      groupOf,
    );
    const times = [...groups]
      .sort(([a], [b]) => a - b)
      .map(([, group]) => group.reduce((sum, [steps, ms]) => [sum[0] + steps, sum[1] + ms]));
    const totals = counts.map((name) => [name, parts.reduce((sum, part) => sum + (part[name] ?? 0), 0)] as const);
    return { node, ...Object.fromEntries(totals.filter(([, total]) => total > 0)), times };
  });
}

export class FigureStore {
  readonly #tallies: Table<{ nodes: Stored<NodeFigures[]> }>;
  readonly #totals: Table<{ endedAt: string; nodes: Stored<NodeFigures[]> }>;
  readonly #values: Values;

  constructor(records: Records, runId: string, values: Values) {
    this.#tallies = new Table(records, `figures#${runId}`);
    this.#totals = new Table(records, `figure-totals#${runId}`);
    this.#values = values;
  }

  /** It is safe to repeat. */
  async publish({ id, nodes }: Tally): Promise<void> {
    if (nodes.length > 0) await this.#tallies.put(id, { nodes: await this.#values.write(nodes) });
  }

  async published(): Promise<Tally[]> {
    return inParallel(await this.#tallies.query(), async ({ sort, item }) => ({
      id: sort,
      nodes: await this.#values.read(item.nodes),
    }));
  }

  /** The sum that was saved for the run as it ended at that time. A resumed run ends again. */
  async total(endedAt: string): Promise<NodeFigures[] | undefined> {
    const saved = await this.#totals.get('total');
    return saved?.endedAt === endedAt ? this.#values.read(saved.nodes) : undefined;
  }

  async saveTotal(endedAt: string, nodes: NodeFigures[]): Promise<void> {
    await this.#totals.put('total', { endedAt, nodes: await this.#values.write(nodes) });
  }

  async clear(): Promise<void> {
    await Promise.all([this.#tallies.clear(), this.#totals.clear()]);
  }
}
