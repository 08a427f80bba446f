import { posix } from 'node:path';
import { z } from 'zod';
import { own, type Json, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { propertiesOf } from '../schemas/coerce.ts';
import type { Path } from './document.ts';
import { readFields, readInputsSchema, readSchema, readValue } from './fields.ts';
import { flowNodeFields, type FlowNodeType } from './flow-format.ts';
import { browserFields, nodeKey, outputFields, sourceFormat, transitionFields } from './format.ts';
import type { BrowserNode, OutputNode, Source, Transition, WorkflowNode } from '../model/graph.ts';
import { parseInstructions } from '../expressions/instructions.ts';
import { NodeContext } from './node-context.ts';
import { readFlowNode } from './read-flow-nodes.ts';

const nodeType = z.enum(['browser', 'output', ...(Object.keys(flowNodeFields) as FlowNodeType[])]).default('browser');

/** Turns the entries under `nodes` into nodes, and reports what is wrong with each on its own. */
export class NodeReader extends NodeContext {
  read(key: string, value: Json): WorkflowNode | undefined {
    const path = ['nodes', key];
    readValue(this.document, path, key, nodeKey);
    const type = readValue(this.document, [...path, 'type'], own(value, 'type'), nodeType);
    if (type === 'browser') return this.#browserNode(key, path, value);
    if (type === 'output') return this.#outputNode(key, path, value);
    return type && readFlowNode(this, type, key, value);
  }

  #browserNode(key: string, path: Path, value: Json): BrowserNode {
    const fields = readFields(this.document, path, value, browserFields);
    const has = (field: string): boolean => own(value, field) !== undefined;
    const inputs = readInputsSchema(this.document, [...path, 'inputs'], fields.inputs);
    const error = this.checkTargets([...path, 'error'], fields.error);

    this.checkWith([...path, 'instructions'], fields.instructions, parseInstructions);
    if (!has('script') && !has('instructions')) {
      this.document.report(path, `The node "${key}" has nothing to do. Give it a script, instructions or both.`);
    }
    if (has('once') && (!has('script') || fields.onScriptFailure === 'fallback')) {
      this.document.report(
        [...path, 'once'],
        'The model never acts on a node with once. Give it a script, and no fallback.',
      );
    }
    const needed = { fallback: 'instructions', error: 'error', cancel: undefined }[fields.onScriptFailure ?? 'cancel'];
    if (needed && !has(needed)) {
      const message = `onScriptFailure: ${fields.onScriptFailure} needs the field "${needed}". Add it, or choose cancel.`;
      this.document.report([...path, 'onScriptFailure'], message);
    }
    return {
      type: 'browser',
      key,
      name: fields.name ?? key,
      description: fields.description,
      script: fields.script && this.#scriptPath(key, [...path, 'script'], fields.script),
      instructions: fields.instructions,
      inputs,
      pins: this.#pins([...path, 'inputs', 'properties'], fields.inputs),
      transitions: (fields.transitions ?? []).map((item, index) =>
        this.#transition([...path, 'transitions', index], item as Json),
      ),
      onScriptFailure:
        fields.onScriptFailure ??
        (fields.instructions && !has('once') ? 'fallback' : error.length > 0 ? 'error' : 'cancel'),
      error,
      model: fields.model,
      maxTurns: fields.maxTurns,
      timeoutMs: fields.timeout ?? limits.defaultScriptMs,
      ...this.repetition(path, fields),
    };
  }

  #scriptPath(key: string, path: Path, written: string): string | undefined {
    const relative = written.replaceAll('\\', '/');
    const resolved = posix.resolve('/home/agent/shared', key, relative).normalize('NFC');
    if (resolved.startsWith('/home/agent/shared/')) return posix.relative('/home/agent', resolved);
    this.document.report(path, `The script "${written}" is outside shared/. Its path starts from shared/${key}/.`);
    return undefined;
  }

  #transition(path: Path, value: Json): Transition {
    const { to, description, selector, schema } = readFields(this.document, path, value, transitionFields);
    this.checkTarget([...path, 'to'], to);
    if (selector && schema) {
      this.document.report([...path, 'schema'], 'A selector transition carries no data. Remove schema or selector.');
    }
    return { to: to ?? '', description, selector, schema: readSchema(this.document, [...path, 'schema'], schema) };
  }

  #pins(path: Path, inputs: JsonObject | undefined): Map<string, Source> {
    const pins = new Map<string, Source>();
    for (const [name, property] of Object.entries(propertiesOf(inputs))) {
      const at = [...path, name, 'x-source'];
      const source = readValue(this.document, at, own(property, 'x-source'), sourceFormat.optional());
      if (source) pins.set(name, source);
      if (source?.from === 'node_output') this.checkTargets([...at, 'node'], source.node);
    }
    return pins;
  }

  #outputNode(key: string, path: Path, value: Json): OutputNode {
    const { name, description, outcome, result, schema } = readFields(this.document, path, value, outputFields);
    this.checkTemplate([...path, 'result'], result);
    return {
      type: 'output',
      key,
      name: name ?? key,
      description,
      outcome: outcome ?? 'success',
      result,
      schema: readSchema(this.document, [...path, 'schema'], schema),
    };
  }
}
