// A loaded workflow: every default is applied and every name refers to a node.
import { NotFoundError } from '../../core/errors.ts';
import type { Json, JsonObject } from '../../core/json.ts';
import { suggest } from '../../core/text.ts';
import type { BrowserOptions } from '../parse/browser-format.ts';
import type { LogLevel } from '../parse/format.ts';
import type { Trigger } from '../triggers/read.ts';

export interface Transition {
  to: string;
  description?: string | undefined;
  selector?: string | undefined;
  schema?: JsonObject | undefined;
}

export type Source =
  | { from: 'workflow_input' }
  | { from: 'node_output'; node: string[] }
  | { from: 'llm' }
  | { from: 'dictionary'; path?: string | undefined };

export interface Retry {
  attempts: number;
  /** In milliseconds. */
  delay: number;
  backoff: number;
}

/** What says how often a script may run. */
export interface Repetition {
  idempotent: boolean;
  once?: string | undefined;
  retry?: Retry | undefined;
}

interface NodeBase {
  key: string;
  name: string;
  description?: string | undefined;
}

export interface BrowserNode extends NodeBase, Repetition {
  type: 'browser';
  /** From the workflow's folder: `shared/login/login.js`. */
  script?: string | undefined;
  instructions?: string | undefined;
  inputs?: JsonObject | undefined;
  pins: Map<string, Source>;
  transitions: Transition[];
  onScriptFailure: 'fallback' | 'cancel' | 'error';
  error: string[];
  model?: string | undefined;
  maxTurns?: number | undefined;
  timeoutMs: number;
}

export interface OutputNode extends NodeBase {
  type: 'output';
  outcome: string;
  result?: Json | undefined;
  schema?: JsonObject | undefined;
}

export interface ScriptNode extends NodeBase, Repetition {
  type: 'script';
  /** From `src/scripts/`, with placeholders. */
  script: string;
  props: JsonObject;
  next: string[];
  error: string[];
  timeoutMs: number;
}

export interface AssignNode extends NodeBase {
  type: 'assign';
  set: [path: string, value: Json][];
  next: string[];
}

export interface ConditionNode extends NodeBase {
  type: 'condition';
  if: string;
  next: string[];
  else: string[];
}

export interface LoopNode extends NodeBase {
  type: 'loop';
  items: Json;
  as: string;
  body: string[];
  next: string[];
}

export interface CallNode extends NodeBase {
  type: 'call';
  flow: string;
  next: string[];
  error: string[];
}

interface FanOutBase extends NodeBase {
  /** How many branches may fail. */
  tolerateFailures: number;
  next: string[];
  error: string[];
}

export interface ParallelNode extends FanOutBase {
  type: 'parallel';
  flows: string[];
}

export interface EachNode extends FanOutBase {
  type: 'each';
  items: Json;
  flow: string;
  concurrency?: number | undefined;
  profile?: string | undefined;
}

export interface WaitNode extends NodeBase {
  type: 'wait';
  /** A duration, or a template for one. */
  for: number | string;
  next: string[];
}

export interface AskNode extends NodeBase {
  type: 'ask';
  question: string;
  schema?: JsonObject | undefined;
  patienceMs: number;
  /** What an answer with no run id names. */
  answerKey?: string | undefined;
  secret: boolean;
  next: string[];
  error: string[];
}

export interface LlmNode extends NodeBase {
  type: 'llm';
  agent: string;
  prompts: { role: 'system' | 'user' | 'assistant'; content: string }[];
  timeoutMs: number;
  saveAs?: string | undefined;
  retry?: Retry | undefined;
  schema?: JsonObject | undefined;
  model?: string | undefined;
  next: string[];
  error: string[];
}

export type FanOutNode = ParallelNode | EachNode;
export type WorkflowNode =
  | BrowserNode
  | OutputNode
  | ScriptNode
  | AssignNode
  | ConditionNode
  | LoopNode
  | CallNode
  | FanOutNode
  | WaitNode
  | AskNode
  | LlmNode;

export interface Webhook {
  url: string;
  /** A token. */
  secret: string;
}

export interface Workflow {
  name: string;
  title: string;
  description?: string | undefined;
  /** The node at which each entry starts. A workflow file has one, which is named after its node. */
  entries: Map<string, string>;
  /** Undefined if a run must choose its entry. */
  start: string | undefined;
  rootAgent: string;
  triggers: Trigger[];
  webhooks: Webhook[];
  inputs?: JsonObject | undefined;
  profile?: string | undefined;
  maxSteps: number;
  timeoutMs: number;
  onBrowserLost?: string | undefined;
  lock?: string | undefined;
  finally?: string | undefined;
  deliver?: string | undefined;
  retentionMs: number;
  browser: BrowserOptions;
  profiles: string[];
  captureFailures: boolean;
  logLevel: LogLevel;
  model?: string | undefined;
  maxTurns: number;
  maxTokens: number;
  nodes: Map<string, WorkflowNode>;
}

export interface Edge {
  to: string;
  /** A `branch` starts a flow of its own. Every other edge is taken by the node's flow. */
  kind: 'transition' | 'selector' | 'next' | 'else' | 'body' | 'flow' | 'branch' | 'error';
  label?: string | undefined;
}

export function edgesOf(node: WorkflowNode): Edge[] {
  const edges = (kind: Edge['kind'], targets: string[]): Edge[] => targets.map((to) => ({ to, kind }));
  const transitions = 'transitions' in node ? node.transitions : [];
  return [
    ...transitions.map(({ to, selector, description }): Edge => {
      return { to, kind: selector ? 'selector' : 'transition', label: selector ?? description };
    }),
    ...edges('branch', isFanOut(node) ? branchStartsOf(node) : []),
    ...edges('flow', node.type === 'call' ? [node.flow] : []),
    ...edges('body', 'body' in node ? node.body : []),
    ...edges('next', 'next' in node ? node.next : []),
    ...edges('else', 'else' in node ? node.else : []),
    ...edges('error', 'error' in node ? node.error : []),
  ];
}

export function isFanOut(node: WorkflowNode): node is FanOutNode {
  return node.type === 'parallel' || node.type === 'each';
}

/** Its step begins, and ends after something else has happened. */
export function pauses(node: WorkflowNode): boolean {
  return node.type === 'wait' || node.type === 'ask' || isFanOut(node);
}

export function branchStartsOf(node: FanOutNode): string[] {
  return node.type === 'each' ? [node.flow] : node.flows;
}

/** The nodes that can follow from these, in any flow, and these themselves. */
export function reachableFrom({ nodes }: Workflow, keys: Iterable<string>): Set<string> {
  const reached = new Set(keys);
  for (const key of reached) {
    const node = nodes.get(key);
    for (const { to } of node ? edgesOf(node) : []) reached.add(to);
  }
  return reached;
}

export function nodeOf(workflow: Workflow, key: string): WorkflowNode {
  const node = workflow.nodes.get(key);
  if (!node) throw new Error(`The workflow ${workflow.name} has no node "${key}".`);
  return node;
}

/** For a key that a user has given. */
export function namedNode({ nodes }: Workflow, key: string): WorkflowNode {
  const node = nodes.get(key.normalize('NFC'));
  if (!node) throw new NotFoundError(`There is no node "${key}". ${suggest(key, nodes.keys())}`);
  return node;
}
