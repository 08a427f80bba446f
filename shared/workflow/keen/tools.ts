// Reads a Keen project's list of tools.
import { z } from 'zod';
import { text } from '../../contract/nodes/formats.ts';
import type { JsonObject } from '../../core/json.ts';
import { suggest } from '../../core/text.ts';
import type { LlmTool } from '../model/graph.ts';
import { keenToolsFile } from '../model/keen.ts';
import { SourceDocument, type Path } from '../parse/document.ts';
import { readValue } from '../parse/values.ts';

export interface KeenTool extends LlmTool {
  written: JsonObject;
  path: Path;
  /** Set if the tool is a script, for which `node` must be made. */
  script?: string;
}

const format = z.object({
  tools: z.array(z.looseObject({ name: text, type: z.enum(['script', 'flow']), entry: text })).default([]),
});

export function readKeenTools(
  bytes: Buffer | undefined,
  entries: Map<string, string>,
): { document: SourceDocument; tools: KeenTool[] } {
  const document = new SourceDocument(keenToolsFile, bytes ?? Buffer.from('{}'));
  const { tools: listed = [] } = readValue(document, [], document.value ?? {}, format) ?? {};
  const tools: KeenTool[] = [];
  for (const [index, written] of listed.entries()) {
    const { name, type, entry } = written;
    const path = ['tools', index];
    if (tools.some((other) => other.name === name)) document.report(path, `Two tools are named "${name}". Rename one.`);
    let key = `tool.${name.replace(/[^\p{L}\p{N}]+/gu, '_').slice(0, 64)}`;
    if (tools.some(({ node }) => node === key)) key += `.${index}`;
    const node = type === 'script' ? key : entries.get(entry.normalize('NFC'));
    if (node === undefined)
      document.report([...path, 'entry'], `There is no entry "${entry}". ${suggest(entry, entries.keys())}`);
    // The model is told of its tools only by the project's own prompts.
    const tool = { name, description: '', schema: {}, node: node ?? '', path, written: written as JsonObject };
    tools.push(type === 'script' ? { ...tool, script: entry } : tool);
  }
  return { document, tools };
}
