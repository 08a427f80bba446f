import { posix } from 'node:path';
import { z } from 'zod';
import {
  inputSource,
  nodeKinds,
  nodeTypes,
  transitionFields,
  type Nodes,
  type NodeType,
} from '../../contract/nodes.ts';
import { own, type Json, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { parseInstructions } from '../expressions/instructions.ts';
import { writtenAt, type BrowserNode, type ScriptNode, type Transition, type WorkflowNode } from '../model/graph.ts';
import { propertiesOf } from '../schemas/coerce.ts';
import type { Path, Reporter } from './document.ts';
import type { FieldReader } from './field-reader.ts';
import { readTools } from './read-tools.ts';
import { readInputsSchema, readSchema, readValue } from './values.ts';

const nodeType = z.enum(nodeTypes).default('browser');
export const nodeKey = z
  .string()
  .regex(
    new RegExp(String.raw`^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_. -]{0,${limits.nodeKeyLength - 1}}$`, 'u'),
    `must be 1 to ${limits.nodeKeyLength} letters, digits, spaces, "_", "-" or "."`,
  );

/**
 * Reads one entry under `nodes`, and reports its problems. Returns the node, and then those of its tools' scripts.
 * Returns nothing if its type is unknown.
 */
export function readNode(reader: FieldReader, key: string, written: Json): WorkflowNode[] {
  const path = ['nodes', key];
  readValue(reader.document, path, key, nodeKey);
  const type = readValue(reader.document, [...path, 'type'], own(written, 'type'), nodeType);
  if (!type) return [];
  const node = { ...reader.read(path, written, nodeKinds[type].fields, key), type, key } as Nodes[NodeType];
  if ('idempotent' in node) checkRepetition(reader.document, path, node);
  if (node.type === 'llm') return completeLlmNode(reader, node);
  return [node.type === 'browser' ? completeBrowserNode(reader, path, written, node) : node];
}

function completeLlmNode(reader: FieldReader, node: Nodes['llm']): WorkflowNode[] {
  const tools = readTools(reader, node);
  const scripts = tools.flatMap((each) => each.node ?? []);
  for (const script of scripts) checkRepetition(reader.document, writtenAt(script), script);
  return [{ ...node, tools: tools.map(({ tool }) => tool) }, ...scripts];
}

function checkRepetition(document: Reporter, path: Path, node: Nodes['browser'] | ScriptNode): void {
  const report = (field: string, message: string): void => document.report([...path, field], message);
  if (node.once !== undefined && (node.idempotent || node.retry)) {
    const other = node.idempotent ? 'idempotent' : 'retry';
    report(other, `A node with once must not run twice, so it cannot have ${other}. Remove one of the two.`);
  } else if (node.retry && !node.idempotent) {
    report('retry', 'A retry repeats whatever the failed attempt already did. If that is safe, add idempotent: true.');
  }
}

function completeBrowserNode(reader: FieldReader, path: Path, written: Json, node: Nodes['browser']): BrowserNode {
  const { document } = reader;
  const { key, script, instructions, onScriptFailure, error } = node;
  // An invalid field is undefined in `node`, and must not be reported a second time as missing.
  const has = (field: string): boolean => own(written, field) !== undefined;
  const report = (field: string, message: string): void => document.report([...path, field], message);

  reader.checkWith([...path, 'instructions'], instructions, parseInstructions);
  if (!has('script') && !has('instructions')) {
    document.report(path, `The node "${key}" has nothing to do. Give it a script, instructions or both.`);
  }
  if (has('once') && (!has('script') || onScriptFailure === 'fallback')) {
    report('once', 'A node with once cannot be run by the model. Give it a script, and no fallback.');
  }
  const needed = { fallback: 'instructions', error: 'error', person: 'script', cancel: undefined }[
    onScriptFailure ?? 'cancel'
  ];
  if (needed && !has(needed)) {
    report(
      'onScriptFailure',
      `onScriptFailure: ${onScriptFailure} needs the field "${needed}". Add it, or choose cancel.`,
    );
  }
  const transitions = node.transitions.map((item, at) => readTransition(reader, [...path, 'transitions', at], item));
  const [, second] = transitions.flatMap(({ otherwise }, at) => (otherwise ? [at] : []));
  if (second !== undefined)
    document.report(
      [...path, 'transitions', second],
      'Only one transition can have otherwise. Give this one a selector.',
    );
  return {
    ...node,
    script: script && pageScriptPath(document, [...path, 'script'], key, script),
    inputs: readInputsSchema(document, [...path, 'inputs'], node.inputs),
    pins: readPins(reader, [...path, 'inputs', 'properties'], node.inputs),
    transitions,
    onScriptFailure:
      onScriptFailure ?? (instructions && !has('once') ? 'fallback' : error.length > 0 ? 'error' : 'cancel'),
  };
}

function pageScriptPath(document: Reporter, path: Path, key: string, written: string): string | undefined {
  const resolved = posix.resolve('/home/agent/shared', key, written.replaceAll('\\', '/')).normalize('NFC');
  if (resolved.startsWith('/home/agent/shared/')) return posix.relative('/home/agent', resolved);
  document.report(path, `The script "${written}" is outside shared/. Write its path relative to shared/${key}/.`);
  return undefined;
}

function readTransition(reader: FieldReader, path: Path, written: Json): Transition {
  const transition = reader.read(path, written, transitionFields);
  const { selector, schema, otherwise, waitMs } = transition;
  const report = (field: string, message: string): void => reader.document.report([...path, field], message);
  if (selector && schema) report('schema', 'A selector transition carries no data. Remove schema or selector.');
  if (otherwise && selector)
    report('otherwise', 'otherwise is for when no selector is visible. Remove otherwise or selector.');
  else if (otherwise && schema)
    report(
      'schema',
      'otherwise is taken with no handoff, so nothing would fit the schema. Remove schema or otherwise.',
    );
  if (waitMs !== undefined && !otherwise)
    report('wait', 'Only a transition with otherwise: true waits. Move wait there, or wait in the script.');
  return { ...transition, schema: readSchema(reader.document, [...path, 'schema'], transition.schema) };
}

function readPins(reader: FieldReader, path: Path, inputs: JsonObject | undefined): BrowserNode['pins'] {
  const pins: BrowserNode['pins'] = new Map();
  for (const [name, property] of Object.entries(propertiesOf(inputs))) {
    const at = [...path, name, 'x-source'];
    const source = readValue(reader.document, at, own(property, 'x-source'), inputSource.optional());
    if (source) pins.set(name, source);
    if (source?.from === 'node_output') reader.checkTargets([...at, 'node'], source.node);
  }
  return pins;
}
