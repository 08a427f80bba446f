// One file of a Keen project, in the compiled shape or the editor's.
import { posix } from 'node:path';
import { z } from 'zod';
import type { JsonObject } from '../../core/json.ts';
import { SourceDocument, type Path } from '../parse/document.ts';
import { readValue } from '../parse/values.ts';

export type Outlet = 'next_1' | 'next_2' | 'error' | 'wait';

export interface KeenNode extends Record<Outlet, string[]> {
  id: string;
  settings: JsonObject;
  /** Where it stands in its file. */
  path: Path;
}

export interface FlowFile {
  name: string;
  document: SourceDocument;
  nodes: KeenNode[];
}

const settings = z.object({ settings: z.record(z.string(), z.json()).nullish() }).nullish();
const targets = z
  .union([z.string(), z.array(z.string())], 'must be a list of node ids')
  .nullish()
  .transform((ids) => [ids ?? []].flat());
const compiled = z.record(
  z.string(),
  z.object({ next_1: targets, next_2: targets, error: targets, wait: targets, data: settings }),
);
const edited = z.object({
  nodes: z.array(z.object({ id: z.string(), data: settings })),
  edges: z.array(z.object({ source: z.string(), sourceHandle: z.string().nullish(), target: z.string() })).default([]),
});

const outlets = new Map<string, Outlet>([
  ['next', 'next_1'],
  ['true', 'next_1'],
  ['next_1', 'next_1'],
  ['false', 'next_2'],
  ['out', 'next_2'],
  ['next_2', 'next_2'],
  ['error', 'error'],
  ['wait', 'wait'],
]);

export function readFlowFile(file: string, bytes: Buffer): FlowFile {
  const { name, ext } = posix.parse(file);
  const document = new SourceDocument(file, bytes);
  const nodes = document.value === undefined ? [] : ext === '.json' ? readCompiled(document) : readEdited(document);
  return { name, document, nodes };
}

function readCompiled(document: SourceDocument): KeenNode[] {
  return Object.entries(readValue(document, [], document.value, compiled) ?? {}).map(([id, { data, ...edges }]) => ({
    id,
    ...edges,
    settings: data?.settings ?? {},
    path: [id],
  }));
}

function readEdited(document: SourceDocument): KeenNode[] {
  const { nodes = [], edges = [] } = readValue(document, [], document.value, edited) ?? {};
  const byId = new Map<string, KeenNode>();
  nodes.forEach(({ id, data }, index) => {
    const path = ['nodes', index];
    if (byId.has(id)) document.report(path, `Two nodes have the id "${id}". Remove one.`);
    byId.set(id, { id, next_1: [], next_2: [], error: [], wait: [], settings: data?.settings ?? {}, path });
  });
  edges.forEach(({ source, sourceHandle, target }, index) => {
    const [node, outlet] = [byId.get(source), outlets.get(sourceHandle ?? 'next')];
    const report = (message: string): void => document.report(['edges', index], message);
    if (!node) report(`This edge starts at "${source}", which is no node of this file. Remove it.`);
    else if (outlet) node[outlet].push(target);
    else report(`The handle "${sourceHandle}" is unknown. Use one of: ${[...outlets.keys()].join(', ')}.`);
  });
  return [...byId.values()];
}
