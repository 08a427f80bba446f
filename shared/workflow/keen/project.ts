import { InputError } from '../../core/errors.ts';
import type { Json, JsonObject } from '../../core/json.ts';
import { suggest } from '../../core/text.ts';
import { workflowFileNames, type Bundle } from '../bundle/bundle.ts';
import type { Path, Reporter } from '../parse/document.ts';
import type { WorkflowNode } from '../model/graph.ts';
import type { Problem } from '../parse/problems.ts';
import { asText } from '../expressions/templates.ts';
import { readFlowFile, type FlowFile, type KeenNode } from './flow-file.ts';
import { assignmentsOf, kindOf, translate, unknownKind, type Links } from './translate.ts';

interface Placed {
  node: KeenNode;
  file: FlowFile;
}

export function isKeenProject({ files }: Bundle): boolean {
  return (
    !workflowFileNames.some((name) => files.has(name)) && files.keys().some((file) => file.startsWith('src/flows/'))
  );
}

/** The files in `src/flows/` as one workflow file, whose problems are reported where the project has them. */
export class KeenProject implements Reporter {
  /** Undefined if a file is broken. */
  readonly value: Json | undefined;
  readonly entries = new Map<string, string>();
  readonly #files: FlowFile[];
  readonly #placed = new Map<string, Placed>();
  readonly #sharedIds: Set<string>;

  constructor({ name, files }: Bundle) {
    const isWanted = (file: string): boolean =>
      /^src\/flows\/.*\.(json|flow)$/.test(file) &&
      !(file.endsWith('.flow') && files.has(file.replace(/flow$/, 'json')));
    this.#files = [...files.keys()]
      .filter(isWanted)
      .sort()
      .map((file) => readFlowFile(file, files.get(file) ?? Buffer.alloc(0)));
    const all = this.#files.flatMap((file) => file.nodes.map((node) => ({ node, file })));
    this.#sharedIds = new Set(
      [...Map.groupBy(all, ({ node }) => node.id)].flatMap(([id, { length }]) => (length > 1 ? [id] : [])),
    );
    if (this.problems.length > 0) return;

    for (const placed of all) this.#add(placed);
    if (this.entries.size === 0)
      throw new InputError(`No .json or .flow file in ${name}/src/flows has a startNode. Add one.`);
    const nodes = [...this.#placed].flatMap(([key, placed]) => {
      const fields = translate(placed.node, this.#linksFrom(placed));
      return fields ? [[key, { ...fields, name: asText(placed.node.settings.label ?? '') || key }] as const] : [];
    });
    // A broken link would be reported a second time, as a missing node.
    if (this.#files.every(({ document }) => document.problems.length === 0))
      this.value = { nodes: Object.fromEntries(nodes) as JsonObject };
  }

  get problems(): Problem[] {
    return this.#files.flatMap(({ document }) => document.problems);
  }

  report([, key]: Path, message: string, severity?: Problem['severity']): void {
    const { node, file = this.#files[0] } = this.#placed.get(String(key)) ?? {};
    file?.document.report(node?.path ?? [], message, severity);
  }

  inWrittenOrder(_path: Path, keys: string[]): string[] {
    return keys;
  }

  /** A Keen assignment can set one key twice, which a map cannot say. */
  complete(node: WorkflowNode): WorkflowNode {
    const written = this.#placed.get(node.key)?.node;
    const isAssignment = node.type === 'assign' && written && kindOf(written) === 'assignmentNode';
    return isAssignment ? { ...node, set: assignmentsOf(written.settings) } : node;
  }

  #add({ node, file }: Placed): void {
    const key = this.#keyOf(file, node.id);
    const report = (message: string): void => file.document.report(node.path, message);
    if (this.#placed.has(key))
      report(`Another file named ${file.name} has a node with this id. Rename one of the files.`);
    this.#placed.set(key, { node, file });
    if (!kindOf(node)) report(unknownKind(node));
    if (kindOf(node) !== 'startNode') return;
    const entry = `${file.name}-${asText(node.settings.label ?? 'Start')}`.normalize('NFC');
    if (this.entries.has(entry)) report(`There are two entries named "${entry}". Change the label of one.`);
    this.entries.set(entry, key);
  }

  #keyOf(file: FlowFile, id: string): string {
    return this.#sharedIds.has(id) ? `${file.name.replace(/[^\p{L}\p{N}]+/gu, '_')}.${id}` : id;
  }

  #linksFrom({ node, file }: Placed): Links {
    const missing = (at: KeenNode, message: string): string => (file.document.report(at.path, message), '');
    const entry = (name: Json | undefined, at = node): string => {
      const text = asText(name).normalize('NFC');
      return (
        this.entries.get(text) ?? missing(at, `There is no entry "${text}". ${suggest(text, this.entries.keys())}`)
      );
    };
    return {
      entry,
      keyOf: (id) => this.#keyOf(file, id),
      parallelFlow: (id) => {
        const flow = this.#placed.get(this.#keyOf(file, id))?.node;
        if (flow && kindOf(flow) === 'parallelFlowNode') return entry(flow.settings.value, flow);
        return missing(node, `It waits for "${id}", which is no parallelFlowNode. Connect one.`);
      },
    };
  }
}
