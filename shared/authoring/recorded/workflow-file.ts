// Writes a recording's nodes into a new workflow file, or its one node into an existing file.
import { stringify } from 'yaml';
import { isObject, own, type Json, type JsonObject } from '../../core/json.ts';
import { headerKey } from '../../tables/columns.ts';
import { workflowFileOf, type Bundle } from '../../workflow/bundle/bundle.ts';
import { editWorkflow, type Edit } from '../../workflow/edit/edit.ts';
import type { Workflow } from '../../workflow/model/graph.ts';
import { SourceDocument } from '../../workflow/parse/document.ts';
import { propertiesOf } from '../../workflow/schemas/coerce.ts';
import { inputEdits } from '../inputs.ts';
import type { RecordedNode } from './nodes.ts';
import type { Column } from './row.ts';

export const [batchKey, outputKey, endKey] = ['rows', 'done', 'all_done'];

export interface WrittenNode extends Pick<RecordedNode, 'key' | 'role'> {
  /** The names in its script's `args`. */
  used: string[];
}

export interface Parts {
  nodes: WrittenNode[];
  /** The field that each input goes into. */
  inputs: Map<string, string>;
  profile: string | undefined;
}

export interface NewWorkflowParts extends Parts {
  id: string;
  baseURL: string;
  reads: string[];
  batch: { file: string; columns: Column[]; key: string[] } | undefined;
}

export function keyTemplateOf(key: string[]): string {
  return key.map((name) => `\${item.${name}}`).join('|');
}

function inline(value: Json): string {
  const text = stringify([value], { collectionStyle: 'flow', lineWidth: 0, singleQuote: true, blockQuote: false });
  return text
    .trim()
    .slice(1, -1)
    .trim()
    .replace(/^\[ (.*) \]$/, '[$1]');
}

function fields(
  indent: string,
  values: Record<string, Json | undefined>,
  comments: Record<string, string> = {},
): string[] {
  return Object.entries(values).flatMap(([name, value]) =>
    value === undefined
      ? []
      : [`${indent}${inline(name)}: ${inline(value)}${Object.hasOwn(comments, name) ? ` # ${comments[name]}` : ''}`],
  );
}

function inputSchemaOf(field: string): JsonObject {
  // The field's name comes from the page, and must not pass for a token or a placeholder.
  const name = field.replace(/[#$\s]+/g, ' ').trim();
  return { type: 'string', ...(name && { description: `Goes into ${name}.` }) };
}

/** A script gets `args.item` without asking, unless its node declares inputs. */
function nodeFieldsOf({ role, used }: WrittenNode, to: string | undefined): JsonObject {
  const properties = Object.fromEntries(used.map((name) => [name, {}]));
  return {
    script: 'script.js',
    ...(role !== 'submit' && { idempotent: true }),
    ...(used.some((name) => name !== 'item') && { inputs: { type: 'object', properties, required: used } }),
    ...(to !== undefined && { transitions: [{ to }] }),
  };
}

export function newWorkflowFile({ id, baseURL, profile, inputs, nodes, reads, batch }: NewWorkflowParts): string {
  const properties = {
    ...(batch && {
      file: { type: 'string', default: `uploads/${batch.file}`, description: 'The file with the rows.' },
    }),
    ...Object.fromEntries([...inputs].map(([name, field]) => [name, inputSchemaOf(field)])),
  };
  const flow = nodes.find(({ role }) => role !== 'setup');
  const columnOf = ({ name, header, type }: Column): [string, Json] => [
    name,
    headerKey(name) === headerKey(header) ? type : { type, header },
  ];
  const batchFields = batch && {
    type: 'batch',
    file: '${variables.file}',
    columns: Object.fromEntries(batch.columns.map(columnOf)),
    key: keyTemplateOf(batch.key),
    setup: nodes[0] === flow ? undefined : nodes[0]?.key,
    flow: flow?.key,
    next: endKey,
  };
  const nodeLines = nodes.map((node, at) => {
    const next = nodes[at + 1];
    const to = next ? (batch && next === flow ? undefined : next.key) : reads.length > 0 ? outputKey : undefined;
    const comment = node.role === 'submit' ? ' # submits, so it is never repeated by itself' : '';
    return [`  ${inline(node.key)}:${comment}`, ...fields('    ', nodeFieldsOf(node, to))];
  });
  const result = Object.fromEntries(reads.map((name) => [name, `\${variables.${name}}`]));
  const blocks = [
    fields(
      '',
      { id, evidence: 'steps', profile, browser: { baseURL } },
      { id: 'once keys belong to this; change it only in a copy that does other work' },
    ),
    Object.keys(properties).length > 0 && [
      ...['inputs:', '  type: object', '  properties:', ...fields('    ', properties)],
      ...fields('  ', { required: inputs.size > 0 ? [...inputs.keys()] : undefined }),
    ],
    [
      'nodes:',
      ...(batchFields
        ? [`  ${batchKey}:`, ...fields('    ', batchFields, { key: 'no run sends a row with the same key twice' }), '']
        : []),
      ...nodeLines.flat(),
      ...(reads.length > 0 ? [`  ${outputKey}:`, ...fields('    ', { type: 'output', result })] : []),
      ...(batch ? [`  ${endKey}:`, ...fields('    ', { type: 'output', result: '${variables.batch}' })] : []),
    ],
  ];
  return `${blocks.flatMap((lines) => (lines ? lines.join('\n') : [])).join('\n\n')}\n`;
}

/** Where a paused run is in its workflow. */
export interface Place {
  bundle: Bundle;
  workflow: Workflow;
  before: string;
  /** The step that led there. */
  cameFrom: { node: string; via: string | null } | undefined;
}

/** Adds the node on the edge by which the run came. `isReached` is false if that edge cannot be changed. */
export function withNewNode(
  { bundle, workflow, before, cameFrom }: Place,
  { nodes: [node], inputs, profile }: Parts,
): { files: Record<string, string>; isReached: boolean } {
  if (!node) return { files: {}, isReached: true };
  const written = own(new SourceDocument(...workflowFileOf(bundle)).value, 'nodes');
  const redirect = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(redirect);
    return value === before ? node.key : isObject(value) && value.to === before ? { ...value, to: node.key } : value;
  };
  const edgesOf = (key: string, names: string[]): Edit[] =>
    names.flatMap((name): Edit[] => {
      const value = own(own(written, key), name) ?? null;
      return JSON.stringify(redirect(value)) === JSON.stringify(value) ? [] : [[['nodes', key, name], redirect(value)]];
    });
  // A script that hands off names its next node, and would fail if the transition led elsewhere.
  const edges = cameFrom
    ? cameFrom.via === 'handoff'
      ? []
      : edgesOf(cameFrom.node, cameFrom.via === 'error' ? ['error'] : ['transitions', 'next'])
    : [...workflow.nodes.keys()].flatMap((key) => edgesOf(key, ['setup', 'flow', 'check']));
  if (!cameFrom && workflow.start === before) edges.push([['start'], node.key]);
  const added = [...inputs]
    .filter(([name]) => own(propertiesOf(workflow.inputs), name) === undefined)
    .map(([name, field]) => ({ name, description: '', schema: inputSchemaOf(field), isRequired: true }));
  const edits: Edit[] = [
    [['nodes', node.key], nodeFieldsOf(node, before)],
    ...edges,
    ...inputEdits(workflow, added),
    ...(profile === undefined ? [] : [[['profile'], profile] satisfies Edit]),
  ];
  return { files: editWorkflow(bundle, edits), isReached: edges.length > 0 };
}
