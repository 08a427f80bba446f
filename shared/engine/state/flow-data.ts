import { LimitError } from '../../core/errors.ts';
import { isDeeperThan, jsonBytes, own, type Json, type JsonObject } from '../../core/json.ts';
import { formatCount, limits } from '../../core/limits.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import type { Entry, FlowItem, FlowValues, Output } from '../../storage/flow-items.ts';
import type { Values } from '../../storage/values.ts';
import { readParts, writeParts, type PartsOf } from './data-parts.ts';
import { KnownValues } from './known-values.ts';

/** A flow's variables and dictionary at one moment. A change returns a new one, and no value is ever changed in place. */
export class FlowData {
  readonly inputs: JsonObject;
  readonly outputs: Output[];
  readonly dictionary: JsonObject;
  readonly #known: KnownValues;

  constructor(inputs: JsonObject, outputs: Output[], dictionary: JsonObject, known = new KnownValues()) {
    this.inputs = inputs;
    this.outputs = outputs;
    this.dictionary = dictionary;
    this.#known = known.keeping([inputs, outputs.map(({ value }) => value), dictionary].flatMap(Object.values));
  }

  /** The large values that `earlier` holds are not read again. */
  static async read(values: Values, flow: FlowItem, inputs: JsonObject, earlier?: FlowData): Promise<FlowData> {
    const known = earlier ? earlier.#known.keeping() : new KnownValues();
    const { branch, outputs: stored } = flow;
    const outputs = await (stored && 'parts' in stored
      ? readParts({ values, known, inputs }, stored)
      : values.readList(stored));
    // Until a branch has variables of its own, it has its parent's and its item.
    if (branch?.item && stored?.borrowed)
      outputs.push({ node: branch.node, name: 'item', value: await values.read(branch.item) });
    return new FlowData(inputs, outputs, await readDictionary(values, flow, inputs, known), known);
  }

  /** `flow` is the state that the result will be committed to. */
  async writeOutputs(values: Values, flow: FlowValues): Promise<FlowValues['outputs']> {
    const parts = { values, known: this.#known, inputs: {} };
    return (await writeParts(parts, this.outputs, flow.outputs)) ?? values.write(this.outputs);
  }

  async writeDictionary(values: Values, flow: FlowValues): Promise<FlowValues['dictionary']> {
    const parts = { values, known: this.#known, inputs: this.inputs };
    const inParts = await writeParts(parts, entriesOf(this.dictionary), flow.dictionary, { inRecords: true });
    return inParts ?? values.write(this.dictionary, { inRecords: true });
  }

  /** The keys of the dictionary's large values. */
  get largeKeys(): string[] {
    return [...this.#known.largeAmong(entriesOf(this.dictionary))].map(({ name }) => name);
  }

  get variables(): JsonObject {
    return { ...this.inputs, ...Object.fromEntries(this.outputs.map(({ name, value }) => [name, value])) };
  }

  /** The newest value of that name from one of these nodes. */
  outputOf(nodes: string[], wanted: string): Json | undefined {
    for (const { node, name, value, hasFields } of this.outputs.toReversed()) {
      const found = name === wanted ? value : hasFields ? own(value, wanted) : undefined;
      if (found !== undefined && nodes.includes(node)) return found;
    }
    return undefined;
  }

  with(added: Output[], dictionary = this.dictionary): FlowData {
    if (added.length === 0) return new FlowData(this.inputs, this.outputs, dictionary, this.#known);
    const newest = new Map<string, Output>();
    for (const output of [...this.outputs, ...added]) {
      const key = `${output.node}/${output.name}`;
      newest.delete(key);
      newest.set(key, output);
    }
    return new FlowData(this.inputs, [...newest.values()], dictionary, this.#known);
  }

  withMaskedDictionary(dictionary: JsonObject, secrets: Secrets): FlowData {
    const known = this.#known.keeping();
    const masked = entriesOf(dictionary).map(({ name, value }) => [secrets.mask(name), known.masked(value, secrets)]);
    return new FlowData(this.inputs, this.outputs, Object.fromEntries(masked) as JsonObject, known);
  }

  checkLimits(): this {
    if (Object.values(this.dictionary).some((value) => this.#known.isTooDeep(value))) throw tooDeep();
    checkBytes('The variables', this.#known.bytesOfAll(this.variables), limits.variablesBytes);
    return this.checkDictionarySize();
  }

  checkDictionarySize(): this {
    checkBytes('The dictionary', this.#known.bytesOfAll(this.dictionary), limits.dictionaryBytes);
    return this;
  }
}

export async function readDictionary(
  values: PartsOf['values'],
  { dictionary: stored }: FlowValues,
  inputs: JsonObject,
  known = new KnownValues(),
): Promise<JsonObject> {
  if (!stored) return inputs;
  if (!('parts' in stored)) return values.read(stored);
  const entries = await readParts({ values, known, inputs }, stored);
  return Object.fromEntries(entries.map(({ name, value }) => [name, value]));
}

export function checkSize(subject: string, value: Json, limit: number): void {
  checkBytes(subject, jsonBytes(value), limit);
}

export function checkDepth(value: unknown, levels: number): void {
  if (isDeeperThan(levels, value)) throw tooDeep();
}

function checkBytes(subject: string, bytes: number, limit: number): void {
  if (bytes <= limit) return;
  const sizes = `${formatCount(bytes)} bytes of JSON, over the limit of ${formatCount(limit)}`;
  throw new LimitError(`${subject} would take ${sizes}. Keep large data in a file in workspace/.`);
}

function tooDeep(): LimitError {
  return new LimitError(`The script's data is nested deeper than the limit of ${limits.valueDepth} levels.`);
}

function entriesOf(object: JsonObject): Entry[] {
  return Object.entries(object).map(([name, value]) => ({ name, value }));
}
