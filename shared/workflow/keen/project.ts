import { InputError } from '../../core/errors.ts';
import type { Json, JsonObject } from '../../core/json.ts';
import { suggest } from '../../core/text.ts';
import { workflowFileNames, type Bundle } from '../bundle/bundle.ts';
import type { Path, Reporter } from '../parse/document.ts';
import type { WorkflowNode } from '../model/graph.ts';
import type { Problem } from '../parse/problems.ts';
import { asText } from '../expressions/templates.ts';
import { readFlowFile, type FlowFile, type KeenNode } from './flow-file.ts';
import { assignmentsOf, kindOf, translate, unknownKind, type LinkResolver } from './translate.ts';

interface NodeInFile {
  node: KeenNode;
  file: FlowFile;
}

export function isKeenProject({ files }: Bundle): boolean {
  return (
    !workflowFileNames.some((name) => files.has(name)) && files.keys().some((file) => file.startsWith('src/flows/'))
  );
}

/** Translates the files in `src/flows/` into one workflow file. Problems are reported in the original files. */
export class KeenProject implements Reporter {
  /** This is undefined if any file has a problem. */
  readonly value: Json | undefined;
  readonly entries = new Map<string, string>();
  readonly #files: FlowFile[];
  readonly #nodes = new Map<string, NodeInFile>();
  readonly #duplicateIds: Set<string>;

  constructor({ name, files }: Bundle) {
    const isFlowFile = (file: string): boolean =>
      /^src\/flows\/.*\.(json|flow)$/.test(file) &&
      !(file.endsWith('.flow') && files.has(file.replace(/flow$/, 'json')));
    this.#files = [...files.keys()]
      .filter(isFlowFile)
      .sort()
      .map((file) => readFlowFile(file, files.get(file) ?? Buffer.alloc(0)));
    const all = this.#files.flatMap((file) => file.nodes.map((node) => ({ node, file })));
    this.#duplicateIds = new Set(
      [...Map.groupBy(all, ({ node }) => node.id)].flatMap(([id, { length }]) => (length > 1 ? [id] : [])),
    );
    if (this.problems.length > 0) return;

    for (const located of all) this.#add(located);
    if (this.entries.size === 0)
      throw new InputError(`No .json or .flow file in ${name}/src/flows has a startNode. Add one.`);
    const nodes = [...this.#nodes].flatMap(([key, located]) => {
      const fields = translate(located.node, this.#linksFrom(located));
      return fields ? [[key, { ...fields, name: asText(located.node.settings.label ?? '') || key }] as const] : [];
    });
    // A broken link would be reported a second time, as a missing node.
    if (this.#files.every(({ document }) => document.problems.length === 0))
      this.value = { nodes: Object.fromEntries(nodes) as JsonObject };
  }

  get problems(): Problem[] {
    return this.#files.flatMap(({ document }) => document.problems);
  }

  report([, key]: Path, message: string, severity?: Problem['severity']): void {
    const { node, file = this.#files[0] } = this.#nodes.get(String(key)) ?? {};
    file?.document.report(node?.path ?? [], message, severity);
  }

  inWrittenOrder(_path: Path, keys: string[]): string[] {
    return keys;
  }

  /** A Keen assignment can set one key twice, which a map cannot express, so this restores the original list. */
  restoreAssignments(node: WorkflowNode): WorkflowNode {
    const written = this.#nodes.get(node.key)?.node;
    const isAssignment = node.type === 'assign' && written && kindOf(written) === 'assignmentNode';
    return isAssignment ? { ...node, set: assignmentsOf(written.settings) } : node;
  }

  #add({ node, file }: NodeInFile): void {
    const key = this.#keyOf(file, node.id);
    const report = (message: string): void => file.document.report(node.path, message);
    if (this.#nodes.has(key))
      report(`Another file named ${file.name} has a node with this id. Rename one of the files.`);
    this.#nodes.set(key, { node, file });
    if (!kindOf(node)) report(unknownKind(node));
    if (kindOf(node) !== 'startNode') return;
    const entry = `${file.name}-${asText(node.settings.label ?? 'Start')}`.normalize('NFC');
    if (this.entries.has(entry)) report(`There are two entries named "${entry}". Change the label of one.`);
    this.entries.set(entry, key);
  }

  #keyOf(file: FlowFile, id: string): string {
    return this.#duplicateIds.has(id) ? `${file.name.replace(/[^\p{L}\p{N}]+/gu, '_')}.${id}` : id;
  }

  #linksFrom({ node, file }: NodeInFile): LinkResolver {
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
        const flow = this.#nodes.get(this.#keyOf(file, id))?.node;
        if (flow && kindOf(flow) === 'parallelFlowNode') return entry(flow.settings.value, flow);
        return missing(
          node,
          `This node waits for "${id}", which is not a parallelFlowNode. Connect a parallelFlowNode.`,
        );
      },
    };
  }
}
