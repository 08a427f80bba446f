// Describes a workflow that has errors, from as much of it as can be read.
import type { NodeSummary, WorkflowSummary } from '../../contract/api.ts';
import { isObject, own, type Json } from '../../core/json.ts';
import { lookUp } from '../expressions/data-paths.ts';
import { entriesIn, keysIn, nodesIn, referencesOfNode, textIn, typeOf } from './references.ts';

export function outlineOf(name: string, written: Json): Omit<WorkflowSummary, 'editable' | 'version'> {
  const nodes = new Map(nodesIn(written));
  const text = (field: string): string | null => textIn(own(written, field)) ?? null;
  const nodeAt = (field: string): string | null => (nodes.has(text(field) ?? '') ? text(field) : null);
  const summaryOf = ([key, node]: [string, Json]): NodeSummary => ({
    key,
    name: textIn(own(node, 'name')) ?? key,
    type: typeOf(node),
    edges: referencesOfNode(key, node).flatMap((reference) => {
      const { edge: kind, path } = reference;
      const part = kind === 'transition' ? lookUp(written, path.slice(0, -1)) : undefined;
      const label = textIn(own(part, 'selector') ?? own(part, 'description'));
      return kind ? keysIn(reference).flatMap((to) => (nodes.has(to) ? [{ to, kind, label }] : [])) : [];
    }),
    scripted: own(node, 'script') !== undefined,
    model: typeOf(node) === 'llm' || (own(node, 'instructions') && !own(node, 'script')) ? 'always' : 'never',
    detail: null,
  });
  const start = text('start') === null ? ([...nodes.keys()][0] ?? null) : nodeAt('start');
  return {
    name,
    title: text('title') ?? name,
    description: text('description'),
    profile: text('profile'),
    inputs: null,
    entries: [],
    settings: null,
    graph: {
      start,
      finally: nodeAt('finally'),
      onBrowserLost: nodeAt('onBrowserLost'),
      nodes: [...nodes].map(summaryOf),
    },
    triggers: entriesIn(own(written, 'triggers')).flatMap(([, trigger]) => (isObject(trigger) ? [trigger] : [])),
  };
}
