// Reads one file of a Keen project, in either the compiled format (.json or .js) or the editor's format (.flow).
import { posix } from 'node:path';
import { z } from 'zod';
import { own, type JsonObject } from '../../core/json.ts';
import type { Bundle } from '../bundle/bundle.ts';
import { SourceDocument, type Path } from '../parse/document.ts';
import { readValue } from '../parse/values.ts';

type Handle = 'next_1' | 'next_2' | 'error' | 'summary' | 'wait';

export interface KeenNode extends Record<Handle, string[]> {
  id: string;
  settings: JsonObject;
  /** The node's path in its file, for reporting problems. */
  path: Path;
}

export interface FlowFile {
  name: string;
  isCompiled: boolean;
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
  z.object({ next_1: targets, next_2: targets, error: targets, summary: targets, wait: targets, data: settings }),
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
  ['summary', 'summary'],
  ['wait', 'wait'],
]);

const moduleStart = /^\uFEFF?(?:\s|\/\/.*\n|\/\*(?:(?!\*\/)[^])*\*\/)*export\s+default(?=\s*\{)/;

/** Keen compiles a flow to a module that exports one object. */
function isCompiledModule(bytes: Buffer): boolean {
  return moduleStart.test(bytes.toString());
}

/** A flow that is there in several forms is read from the first of these. */
const extensions = ['.json', '.flow', '.js'];

export function readFlowFiles({ files }: Bundle): FlowFile[] {
  const isRead = ([file, bytes]: [string, Buffer]): boolean => {
    const extension = posix.extname(file);
    const before = extensions.slice(0, extensions.indexOf(extension));
    if (!file.startsWith('src/flows/') || !extensions.includes(extension)) return false;
    if (before.some((other) => files.has(file.slice(0, -extension.length) + other))) return false;
    return extension !== '.js' || isCompiledModule(bytes);
  };
  return [...files]
    .filter(isRead)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([file, bytes]) => readFlowFile(file, bytes));
}

function readFlowFile(file: string, bytes: Buffer): FlowFile {
  const { name, ext } = posix.parse(file);
  const document = new SourceDocument(file, isCompiledModule(bytes) ? objectIn(bytes) : bytes);
  const isEditorFile = ext === '.flow' || Array.isArray(own(document.value, 'nodes'));
  const nodes = document.value === undefined ? [] : (isEditorFile ? readEditorFile : readCompiledFile)(document);
  // The editor draws a pointer's edge into the node that waits for it.
  for (const pointer of nodes.filter(({ id }) => id.startsWith('parallelFlowNode')))
    for (const target of nodes.filter(({ id, wait }) => pointer.next_1.includes(id) && !wait.includes(pointer.id)))
      target.wait.push(pointer.id);
  return { name: name.replace(/\.flow$/, ''), isCompiled: ext === '.js', document, nodes };
}

/** The module is read as data, and never run. What surrounds its object becomes spaces, so positions stay right. */
function objectIn(bytes: Buffer): Buffer {
  const text = bytes.toString().trimEnd();
  return Buffer.from(text.replace(moduleStart, (start) => start.replace(/[^\r\n]/g, ' ')).replace(/;$/, ''));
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
    byId.set(id, {
      id,
      next_1: [],
      next_2: [],
      error: [],
      summary: [],
      wait: [],
      settings: data?.settings ?? {},
      path,
    });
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
