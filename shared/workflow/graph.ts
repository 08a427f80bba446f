// A loaded workflow: every default is applied and every name refers to a node.
import type { Json, JsonObject } from '../core/json.ts';
import type { LogLevel } from './format.ts';

export interface Transition {
  to: string;
  description?: string | undefined;
  selector?: string | undefined;
  schema?: JsonObject | undefined;
}

export type Source = { from: 'workflow_input' } | { from: 'node_output'; node: string[] } | { from: 'llm' };

interface NodeBase {
  key: string;
  name: string;
  description?: string | undefined;
}

export interface BrowserNode extends NodeBase {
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
  timeoutMs: number;
  idempotent: boolean;
}

export interface OutputNode extends NodeBase {
  type: 'output';
  outcome: string;
  result?: Json | undefined;
  schema?: JsonObject | undefined;
}

export type WorkflowNode = BrowserNode | OutputNode;

export interface Workflow {
  name: string;
  title: string;
  start: string;
  inputs?: JsonObject | undefined;
  profile?: string | undefined;
  maxSteps: number;
  timeoutMs: number;
  onBrowserLost?: string | undefined;
  captureFailures: boolean;
  logLevel: LogLevel;
  model?: string | undefined;
  nodes: Map<string, WorkflowNode>;
}

export interface Edge {
  to: string;
  kind: 'transition' | 'selector' | 'error';
  label?: string | undefined;
}

export function edgesOf(node: WorkflowNode): Edge[] {
  if (node.type === 'output') return [];
  return [
    ...node.transitions.map(({ to, selector, description }): Edge => {
      return { to, kind: selector ? 'selector' : 'transition', label: selector ?? description };
    }),
    ...node.error.map((to): Edge => ({ to, kind: 'error' })),
  ];
}

export function nodeOf(workflow: Workflow, key: string): WorkflowNode {
  const node = workflow.nodes.get(key);
  if (!node) throw new Error(`The workflow ${workflow.name} has no node "${key}".`);
  return node;
}
