import { InputError } from '../../core/errors.ts';
import type { Json, JsonObject } from '../../core/json.ts';
import { suggest } from '../../core/text.ts';
import type { Bundle } from '../bundle/bundle.ts';
import { asText } from '../expressions/templates.ts';
import type { Workflow, WorkflowNode } from '../model/graph.ts';
import { keenSettingsFile, keenToolsFile, keenVersion, type KeenProjectSettings } from '../model/keen.ts';
import type { Path, Reporter } from '../parse/document.ts';
import type { Problem } from '../parse/problems.ts';
import { readAgent } from './agent.ts';
import { checkNode, checkScripts } from './check.ts';
import { readFlowFiles, type FlowFile, type KeenNode } from './flow-file.ts';
import { checkRootAgents, rootAgentsFrom } from './root-agent.ts';
import { showsCurrentVersion, warnOfVersion } from './script-version.ts';
import { readSettingsFile, type SettingsFile } from './settings-file.ts';
import { readKeenTools } from './tools.ts';
import { assignmentsOf, kindOf, translate, unknownKind, type LinkResolver } from './translate.ts';

interface NodeInFile {
  node: KeenNode;
  file: FlowFile;
}

/** Translates a project's files into one workflow file. Problems are reported in the original files. */
export class KeenProject implements Reporter {
  /** This is undefined if any file has an error. */
  readonly value: Json | undefined;
  readonly entries = new Map<string, string>();
  readonly #bundle: Bundle;
  readonly #files: FlowFile[];
  readonly #settings: SettingsFile;
  readonly #isCurrent: boolean;
  readonly #tools: ReturnType<typeof readKeenTools> | undefined;
  readonly #nodes = new Map<string, NodeInFile>();
  readonly #duplicateIds: Set<string>;

  constructor(bundle: Bundle) {
    this.#bundle = bundle;
    this.#files = readFlowFiles(bundle);
    this.#settings = readSettingsFile(bundle);
    this.#isCurrent = this.#settings.version !== 'reference';
    const all = this.#files.flatMap((file) => file.nodes.map((node) => ({ node, file })));
    this.#duplicateIds = new Set(
      [...Map.groupBy(all, ({ node }) => node.id)].flatMap(([id, { length }]) => (length > 1 ? [id] : [])),
    );
    if (this.#hasErrors()) return;

    for (const located of all) this.#add(located);
    if (this.entries.size === 0)
      throw new InputError(`No .flow, .json or .js file in ${bundle.name}/src/flows has a startNode. Add one.`);
    if (this.#isCurrent) this.#tools = readKeenTools(bundle.files.get(keenToolsFile), this.entries);
    const nodes = [...this.#nodes].flatMap(([key, located]) => {
      const { label, agentName } = located.node.settings;
      const fields = translate(located.node, this.#linksFrom(located), this.#isCurrent);
      return fields ? [[key, { ...fields, name: asText(label ?? '') || asText(agentName ?? '') || key }] as const] : [];
    });
    const toolNodes = (this.#tools?.tools ?? []).flatMap(({ node, name, script }) =>
      script === undefined ? [] : [[node, { type: 'script', name, script }] as const],
    );
    // A broken link would be reported a second time, as a missing node.
    if (!this.#hasErrors())
      this.value = { ...this.#settings.fields, nodes: Object.fromEntries([...nodes, ...toolNodes]) as JsonObject };
  }

  get problems(): Problem[] {
    return [...this.#files, this.#settings, this.#tools].flatMap((file) => file?.document.problems ?? []);
  }

  #hasErrors(): boolean {
    return this.problems.some(({ severity }) => severity === 'error');
  }

  report(path: Path, message: string, severity?: Problem['severity']): void {
    const [field, key] = path;
    const tool = this.#tools?.tools.find(({ node, script }) => node === key && script !== undefined);
    const { node, file = this.#files[0] } = this.#nodes.get(String(key)) ?? {};
    if (field !== 'nodes') this.#settings.document.report(path, message, severity);
    else if (tool) this.#tools?.document.report(tool.path, message, severity);
    else file?.document.report(node?.path ?? [], message, severity);
  }

  inWrittenOrder(_path: Path, keys: string[]): string[] {
    return keys;
  }

  /** Adds to a parsed node what the fields of a workflow file cannot say. */
  complete(node: WorkflowNode): WorkflowNode {
    const { node: written, file } = this.#nodes.get(node.key) ?? {};
    if (!written || !file) return node;
    // A Keen assignment can set one key twice, which a map cannot.
    if (node.type === 'assign' && kindOf(written) === 'assignmentNode')
      return { ...node, set: assignmentsOf(written.settings) };
    if (node.type !== 'llm' || !this.#isCurrent) return node;
    const { models, fields } = this.#settings;
    const { keen, ...rest } = readAgent(written, file.document, { models, hasDefault: fields.model !== undefined });
    const [summary] = written.summary.map((id) => this.#keyOf(file, id));
    return { ...node, ...rest, keen: { ...keen, summary }, tools: (keen.usesTools && this.#tools?.tools) || [] };
  }

  settingsOf(workflow: Workflow): KeenProjectSettings {
    const { version = keenVersion, settings, fields } = this.#settings;
    const tools = new Map(this.#tools?.tools.map(({ name, written }) => [name, written]));
    if (this.#isCurrent) checkScripts(this.#bundle, workflow, this);
    const hasChosen = this.#settings.version !== undefined;
    const hasOlderScripts = hasChosen ? !this.#isCurrent : !showsCurrentVersion(this.#bundle, this.#files, workflow);
    if (!hasChosen) warnOfVersion(this.#bundle, workflow, this, hasOlderScripts);
    const isOpen = this.#isCurrent && fields.rootAgent === undefined;
    const starts = isOpen ? [...this.entries.values()] : [];
    const rootAgents = new Map(starts.map((start) => [start, rootAgentsFrom(this.#bundle, workflow, start)]));
    if (this.#isCurrent) checkRootAgents(this.#bundle, workflow, rootAgents, this);
    return { version, hasOlderScripts, settings, tools, rootAgents };
  }

  #add({ node, file }: NodeInFile): void {
    const key = this.#keyOf(file, node.id);
    const report = (message: string): void => file.document.report(node.path, message);
    if (this.#nodes.has(key))
      report(`Another file named ${file.name} has a node with this id. Rename one of the files.`);
    this.#nodes.set(key, { node, file });
    if (!kindOf(node)) report(unknownKind(node));
    else if (this.#isCurrent) checkNode(node, file);
    else if (node.summary.length > 0 || kindOf(node) === 'summarizerNode')
      report(`A summarizer needs Keen ${keenVersion}. Remove "keen: reference" from ${keenSettingsFile}.`);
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
