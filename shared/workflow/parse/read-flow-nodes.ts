import { own, type Json } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { parseCondition } from '../expressions/condition.ts';
import { waitMsOf } from '../model/duration.ts';
import { readFields, readSchema } from './fields.ts';
import { flowNodeFields, type FlowNodeType } from './flow-format.ts';
import { flowScriptPath, scriptOutside } from '../bundle/flow-modules.ts';
import type { WorkflowNode } from '../model/graph.ts';
import type { NodeContext } from './node-context.ts';
import { placeholdersIn } from '../expressions/templates.ts';

/** Reads a node that needs no browser. */
export function readFlowNode(context: NodeContext, type: FlowNodeType, key: string, value: Json): WorkflowNode {
  const { document } = context;
  const path = ['nodes', key];
  const targets = (field: string, keys: string[] | undefined): string[] => context.checkTargets([...path, field], keys);
  const target = (flow: string | undefined): string => targets('flow', flow === undefined ? [] : [flow])[0] ?? '';
  const template = <T extends Json | undefined>(field: string, text: T): T =>
    context.checkTemplate([...path, field], text);
  const check = <T>(field: string, written: T | undefined, read: (written: T) => unknown): void =>
    context.checkWith([...path, field], written, read);
  /** What has a placeholder can be checked only in a run. */
  const fixed = <T extends Json | undefined>(written: T): T | undefined =>
    placeholdersIn(written ?? null).length > 0 ? undefined : written;
  const common = ({
    name = key,
    description,
    next,
  }: {
    name?: string;
    description?: string;
    next?: string[];
  }): Common => ({ key, name, description, next: targets('next', next) });

  switch (type) {
    case 'script': {
      const fields = readFields(document, path, value, flowNodeFields.script);
      const script = fixed(fields.script);
      if (script && !flowScriptPath(script)) document.report([...path, 'script'], scriptOutside(script));
      return {
        type,
        ...common(fields),
        script: template('script', fields.script ?? ''),
        props: template('props', fields.props ?? {}),
        error: targets('error', fields.error),
        timeoutMs: fields.timeout ?? limits.defaultScriptMs,
        ...context.repetition(path, fields),
      };
    }
    case 'assign': {
      const fields = readFields(document, path, value, flowNodeFields.assign);
      const values = template('set', fields.set ?? {});
      const names = document.inWrittenOrder([...path, 'set'], Object.keys(values));
      return { type, ...common(fields), set: names.map((name) => [name, own(values, name) ?? null]) };
    }
    case 'condition': {
      const fields = readFields(document, path, value, flowNodeFields.condition);
      check('if', fields.if, parseCondition);
      return { type, ...common(fields), if: fields.if ?? '', else: targets('else', fields.else) };
    }
    case 'loop': {
      const { items = [], as = '', body, ...fields } = readFields(document, path, value, flowNodeFields.loop);
      return { type, ...common(fields), items: template('items', items), as, body: targets('body', body) };
    }
    case 'call': {
      const fields = readFields(document, path, value, flowNodeFields.call);
      return { type, ...common(fields), flow: target(fields.flow), error: targets('error', fields.error) };
    }
    case 'parallel': {
      const {
        flows,
        tolerateFailures = 0,
        error,
        ...fields
      } = readFields(document, path, value, flowNodeFields.parallel);
      return {
        type,
        ...common(fields),
        flows: targets('flows', flows),
        tolerateFailures,
        error: targets('error', error),
      };
    }
    case 'each': {
      const fields = readFields(document, path, value, flowNodeFields.each);
      return {
        type,
        ...common(fields),
        items: template('items', fields.items ?? []),
        flow: target(fields.flow),
        concurrency: fields.concurrency,
        profile: template('profile', fields.profile),
        tolerateFailures: fields.tolerateFailures ?? 0,
        error: targets('error', fields.error),
      };
    }
    case 'wait': {
      const fields = readFields(document, path, value, flowNodeFields.wait);
      check('for', fixed(fields.for), waitMsOf);
      return { type, ...common(fields), for: fields.for ?? 0 };
    }
    case 'ask': {
      const {
        question = '',
        timeout: patienceMs = 86_400_000,
        ...fields
      } = readFields(document, path, value, flowNodeFields.ask);
      const schema = readSchema(document, [...path, 'schema'], fields.schema);
      return {
        type,
        ...common(fields),
        question: template('question', question),
        schema,
        patienceMs,
        answerKey: template('key', fields.key),
        secret: fields.secret ?? false,
        error: targets('error', fields.error),
      };
    }
    case 'llm': {
      const {
        agent = key,
        prompts = [],
        saveAs,
        model,
        ...fields
      } = readFields(document, path, value, flowNodeFields.llm);
      const schema = readSchema(document, [...path, 'schema'], fields.schema);
      return {
        type,
        ...common(fields),
        agent,
        prompts: template('prompts', prompts),
        saveAs,
        schema,
        model,
        retry: fields.retry,
        timeoutMs: fields.timeout ?? limits.defaultScriptMs,
        error: targets('error', fields.error),
      };
    }
  }
}

interface Common {
  key: string;
  name: string;
  description: string | undefined;
  next: string[];
}
