// A parsed workflow, with every default applied. The kinds of node are declared in contract/nodes.ts.
import type { z } from 'zod';
import { nodeKinds, type inputSource, type Nodes, type NodeType, type transitionFields } from '../../contract/nodes.ts';
import type { EdgeKind, ValuesOf } from '../../contract/nodes/field.ts';
import { NotFoundError } from '../../core/errors.ts';
import { own, type JsonObject } from '../../core/json.ts';
import { suggest } from '../../core/text.ts';
import { keenVersion, type KeenAgent, type KeenProjectSettings } from './keen.ts';
import type { workflowFields } from '../parse/format.ts';
import type { Trigger } from '../triggers/read.ts';

export type Transition = ValuesOf<typeof transitionFields>;

export interface BrowserNode extends Omit<Nodes['browser'], 'transitions'> {
  transitions: Transition[];
  /** The `x-source` of each input that has one. */
  pins: Map<string, z.output<typeof inputSource>>;
  onScriptFailure: NonNullable<Nodes['browser']['onScriptFailure']>;
}

export type ScriptNode = Nodes['script'] & {
  /** Set if the node is not written under `nodes`, but is made from this tool of an `llm` node. */
  toolOf?: { node: string; name: string };
};

export interface LlmTool {
  name: string;
  description: string;
  schema: JsonObject;
  /** The first node of the tool's path. A script has a node of its own, so that its call is a step. */
  node: string;
}

export interface LlmNode extends Omit<Nodes['llm'], 'tools'> {
  tools: LlmTool[];
  keen?: KeenAgent;
}

export type OutputNode = Nodes['output'];
export type AssignNode = Nodes['assign'];
export type ConditionNode = Nodes['condition'];
export type LoopNode = Nodes['loop'];
export type CallNode = Nodes['call'];
export type BatchNode = Nodes['batch'];
export type FanOutNode = Nodes['parallel' | 'each'];
export type WaitNode = Nodes['wait'];
export type AskNode = Nodes['ask'];
export type WorkflowNode = BrowserNode | ScriptNode | LlmNode | Nodes[Exclude<NodeType, 'browser' | 'script' | 'llm'>];

export interface Workflow extends Omit<ValuesOf<typeof workflowFields>, '$schema' | 'triggers' | 'nodes'> {
  name: string;
  /** The first node of each entry point. A Keen project can have several. A workflow file has one. */
  entries: Map<string, string>;
  /** The first node of a run. It is undefined if each run must choose an entry point. */
  start: string | undefined;
  triggers: Trigger[];
  nodes: Map<string, WorkflowNode>;
  /** Set for a Keen project. */
  keen?: KeenProjectSettings | undefined;
}

export interface Edge {
  to: string;
  kind: EdgeKind;
  label?: string | undefined;
}

export function edgesOf(node: WorkflowNode): Edge[] {
  const transitions = (node.type === 'browser' ? node.transitions : []).map((transition): Edge => {
    const { to, selector, description, otherwise } = transition;
    if (otherwise) return { to, kind: 'otherwise', label: description ? `otherwise: ${description}` : 'otherwise' };
    return { to, kind: selector ? 'selector' : 'transition', label: selector ?? description };
  });
  const others = Object.entries(nodeKinds[node.type].fields).flatMap(([name, { edge: kind }]) =>
    kind ? [own(node, name) ?? []].flat().map((to) => ({ to: to as string, kind })) : [],
  );
  return [...transitions, ...others, ...(node.type === 'llm' ? llmEdgesOf(node) : [])];
}

function llmEdgesOf({ tools, keen }: LlmNode): Edge[] {
  const summary: Edge[] = keen?.summary === undefined ? [] : [{ to: keen.summary, kind: 'summary' }];
  return [...tools.map(({ name, node }): Edge => ({ to: node, kind: 'tool', label: name })), ...summary];
}

/** Whether the workflow gets Keen's behaviour wherever that differs from Stepwright's own. */
export function followsKeen({ keen }: Workflow): boolean {
  return keen?.version === keenVersion;
}

/** The node's path in its workflow file. */
export function writtenAt(node: WorkflowNode): string[] {
  const tool = node.type === 'script' && node.toolOf;
  return tool ? ['nodes', tool.node, 'tools', tool.name] : ['nodes', node.key];
}

export function isFanOut(node: WorkflowNode): node is FanOutNode {
  return node.type === 'parallel' || node.type === 'each';
}

/** A batch starts a branch for each of its lanes, if it has several. */
export function startsBranches(node: WorkflowNode): boolean {
  return isFanOut(node) || (node.type === 'batch' && node.concurrency > 1);
}

export function hasBatch({ nodes }: Workflow): boolean {
  return nodes.values().some(({ type }) => type === 'batch');
}

export function pauses(node: WorkflowNode): boolean {
  return nodeKinds[node.type].pauses ?? false;
}

export function branchStartsOf(node: FanOutNode): string[] {
  return node.type === 'each' ? [node.flow] : node.flows;
}

/** Returns these keys, and the key of every node that can be reached from them, in any flow, up to `end`. */
export function reachableFrom({ nodes }: Workflow, keys: Iterable<string>, end?: string): Set<string> {
  const reached = new Set(keys);
  for (const key of reached) {
    const node = key === end ? undefined : nodes.get(key);
    for (const { to } of node ? edgesOf(node) : []) reached.add(to);
  }
  return reached;
}

export function nodeOf(workflow: Workflow, key: string): WorkflowNode {
  const node = workflow.nodes.get(key);
  if (!node) throw new Error(`The workflow ${workflow.name} has no node "${key}".`);
  return node;
}

/** Like `nodeOf`, but for a key that a user typed, so the error suggests a correction. */
export function findNode({ nodes }: Workflow, key: string): WorkflowNode {
  const node = nodes.get(key.normalize('NFC'));
  if (!node) throw new NotFoundError(`There is no node "${key}". ${suggest(key, nodes.keys())}`);
  return node;
}
