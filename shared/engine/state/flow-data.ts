import { LimitError } from '../../core/errors.ts';
import { isDeeperThan, jsonBytes, own, type Json, type JsonObject } from '../../core/json.ts';
import { formatCount, limits } from '../../core/limits.ts';
import type { FlowItem, Output } from '../../storage/flow-items.ts';
import type { Values } from '../../storage/values.ts';

/** A flow's variables and dictionary at one moment. A change returns a new one. */
export class FlowData {
  readonly inputs: JsonObject;
  readonly outputs: Output[];
  readonly dictionary: JsonObject;

  constructor(inputs: JsonObject, outputs: Output[], dictionary: JsonObject) {
    this.inputs = inputs;
    this.outputs = outputs;
    this.dictionary = dictionary;
  }

  static async read(values: Values, flow: FlowItem, inputs: JsonObject): Promise<FlowData> {
    const outputs = await values.readList(flow.outputs);
    const { branch } = flow;
    // Until a branch has variables of its own, it has its parent's and its item.
    if (branch?.item && flow.outputs?.borrowed)
      outputs.push({ node: branch.node, name: 'item', value: await values.read(branch.item) });
    return new FlowData(inputs, outputs, flow.dictionary ? await values.read(flow.dictionary) : inputs);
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
    if (added.length === 0) return new FlowData(this.inputs, this.outputs, dictionary);
    const newest = new Map<string, Output>();
    for (const output of [...this.outputs, ...added]) {
      const key = `${output.node}/${output.name}`;
      newest.delete(key);
      newest.set(key, output);
    }
    return new FlowData(this.inputs, [...newest.values()], dictionary);
  }

  checkLimits(): this {
    // The depth is checked here too, because a loop can nest a value in itself one level deeper in each pass.
    checkDepth(this.dictionary, 2 * limits.valueDepth);
    checkSize('The variables', this.variables, limits.variablesBytes);
    checkSize('The dictionary', this.dictionary, limits.dictionaryBytes);
    return this;
  }
}

export function checkSize(subject: string, value: Json, limit: number): void {
  const bytes = jsonBytes(value);
  if (bytes <= limit) return;
  const sizes = `${formatCount(bytes)} bytes of JSON, over the limit of ${formatCount(limit)}`;
  throw new LimitError(`${subject} would take ${sizes}. Keep large data in a file in workspace/.`);
}

export function checkDepth(value: unknown, levels: number): void {
  if (isDeeperThan(levels, value))
    throw new LimitError(`The script's data is nested deeper than the limit of ${limits.valueDepth} levels.`);
}
