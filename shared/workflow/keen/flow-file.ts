// Reads one file of a Keen project, in either the compiled format (.json) or the editor's format (.flow).
import { posix } from 'node:path';
import { z } from 'zod';
import type { JsonObject } from '../../core/json.ts';
import { SourceDocument, type Path } from '../parse/document.ts';
import { readValue } from '../parse/values.ts';

type Handle = 'next_1' | 'next_2' | 'error' | 'wait';

export interface KeenNode extends Record<Handle, string[]> {
  id: string;
  settings: JsonObject;
  /** The node's path in its file, for reporting problems. */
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
const compiledFormat = z.record(
  z.string(),
  z.object({ next_1: targets, next_2: targets, error: targets, wait: targets, data: settings }),
);
const editorFormat = z.object({
  nodes: z.array(z.object({ id: z.string(), data: settings })),
  edges: z.array(z.object({ source: z.string(), sourceHandle: z.string().nullish(), target: z.string() })).default([]),
});

const handles = new Map<string, Handle>([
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
  const nodes =
    document.value === undefined ? [] : ext === '.json' ? readCompiledFile(document) : readEditorFile(document);
  return { name, document, nodes };
}

function readCompiledFile(document: SourceDocument): KeenNode[] {
  return Object.entries(readValue(document, [], document.value, compiledFormat) ?? {}).map(
    ([id, { data, ...edges }]) => ({
      id,
      ...edges,
      settings: data?.settings ?? {},
      path: [id],
    }),
  );
}

function readEditorFile(document: SourceDocument): KeenNode[] {
  const { nodes = [], edges = [] } = readValue(document, [], document.value, editorFormat) ?? {};
  const byId = new Map<string, KeenNode>();
  nodes.forEach(({ id, data }, index) => {
    const path = ['nodes', index];
    if (byId.has(id)) document.report(path, `Two nodes have the id "${id}". Remove one.`);
    byId.set(id, { id, next_1: [], next_2: [], error: [], wait: [], settings: data?.settings ?? {}, path });
  });
  edges.forEach(({ source, sourceHandle, target }, index) => {
    const [node, handle] = [byId.get(source), handles.get(sourceHandle ?? 'next')];
    const report = (message: string): void => document.report(['edges', index], message);
    if (!node) report(`This edge starts at "${source}", which is not a node in this file. Remove it.`);
    else if (handle) node[handle].push(target);
    else report(`The handle "${sourceHandle}" is unknown. Use one of: ${[...handles.keys()].join(', ')}.`);
  });
  return [...byId.values()];
}
