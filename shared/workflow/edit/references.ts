// Finds the fields that name nodes in a workflow as it is written, however many mistakes it has.
import { nodeKinds, toolFields, transitionFields } from '../../contract/nodes.ts';
import type { EdgeKind, Fields } from '../../contract/nodes/field.ts';
import { isObject, own, type Json } from '../../core/json.ts';
import { fieldsNamingNodes } from '../parse/format.ts';

export interface Reference {
  path: string[];
  /** One key, or a list of them. */
  value: Json;
  /** Undefined if it is no edge: the workflow's own fields, and the source of an input. */
  edge?: EdgeKind;
}

export function entriesIn(value: Json | undefined): [string, Json][] {
  return typeof value === 'object' && value !== null ? Object.entries(value) : [];
}

export function nodesIn(workflow: Json): [key: string, node: Json][] {
  const nodes = own(workflow, 'nodes');
  return isObject(nodes) ? Object.entries(nodes) : [];
}

/** YAML reads the key `10` as a number. */
export function textIn(value: Json | undefined): string | undefined {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
}

export function typeOf(node: Json): string {
  return textIn(own(node, 'type')) ?? 'browser';
}

export function keysIn({ value }: Reference): string[] {
  return [value].flat().flatMap((key) => textIn(key) ?? []);
}

export function referencesIn(workflow: Json): Reference[] {
  return [
    ...fieldsNamingNodes.flatMap((name) => referenceAt([], workflow, name)),
    ...nodesIn(workflow).flatMap(([key, node]) => referencesOfNode(key, node)),
  ];
}

export function referencesOfNode(key: string, node: Json): Reference[] {
  const path = ['nodes', key];
  // A node whose type is mistyped keeps its edges, so the fields of every kind count.
  const anyKind = Object.assign({}, ...Object.values(nodeKinds).map(({ fields }) => fields)) as Fields;
  const { fields = anyKind } = (own(nodeKinds, typeOf(node)) ?? {}) as { fields?: Fields };
  const inParts = (name: string, declared: Fields): Reference[] =>
    entriesIn(own(node, name)).flatMap(([at, part]) => edgesIn([...path, name, at], part, declared));
  const sources = entriesIn(own(own(node, 'inputs'), 'properties')).flatMap(([name, property]) =>
    referenceAt([...path, 'inputs', 'properties', name, 'x-source'], own(property, 'x-source'), 'node'),
  );
  return [
    ...inParts('transitions', transitionFields),
    ...edgesIn(path, node, fields),
    ...inParts('tools', toolFields),
    ...sources,
  ];
}

function edgesIn(path: string[], written: Json, fields: Fields): Reference[] {
  return Object.entries(fields).flatMap(([name, { edge, writtenAs = name }]) =>
    edge ? referenceAt(path, written, writtenAs).map((reference) => ({ ...reference, edge })) : [],
  );
}

function referenceAt(path: string[], parent: Json | undefined, name: string): Reference[] {
  const value = own(parent, name);
  return value === undefined ? [] : [{ path: [...path, name], value }];
}
