// The model's tools for the run's files.
import { posix } from 'node:path';
import { z } from 'zod';
import { LimitError } from '../core/errors.ts';
import { formatBytes, limits } from '../core/limits.ts';
import { cutText } from '../core/text.ts';
import { mimeTypeOf } from '../playwright/host/server.ts';
import type { RunFiles } from '../system/files/run-files.ts';
import { fileText } from './file-text.ts';
import type { SecretFilter } from './secret-filter.ts';
import { defineTool, type Tool } from './tool.ts';

const chunkLength = 30_000;
const path = z.string().max(1000).describe('From the working directory, such as uploads/claims.csv');

export function fileTools(files: RunFiles, secretFilter: SecretFilter, signal: AbortSignal): Tool[] {
  // A PDF or a workbook is slow to read, and the model asks for the same file piece by piece.
  let last: { path: string; bytes: Buffer; text: string } | undefined;
  async function textOf(path: string, offset: number): Promise<string> {
    const bytes = await readWhole(files, path, limits.modelFileBytes);
    if (offset === 0 || last?.path !== path || !last.bytes.equals(bytes))
      last = { path, bytes, text: await fileText(bytes, path, (text) => secretFilter.mask(text), signal) };
    return last.text;
  }

  return [
    defineTool(
      'list_files',
      'Lists a folder. The run has uploads/, downloads/, workspace/ and shared/.',
      { path },
      async ({ path }) => {
        const entries = await files.use((system) => system.list(path));
        const names = entries.map(([name, kind]) => (kind === 'file' ? name : `${name}/`));
        return { text: cutText(names.join('\n'), chunkLength) || 'It is empty.', action: { tool: 'list_files', path } };
      },
    ),
    defineTool(
      'read_file',
      'Reads a text file, a CSV, a PDF or an XLSX workbook, a piece at a time.',
      { path, offset: z.int().min(0).optional() },
      async ({ path, offset = 0 }) => {
        // The file is masked before it is split, so that no credential is cut in two.
        const whole = await textOf(path, offset);
        const splitsSurrogatePair = (whole.codePointAt(offset + chunkLength - 1) ?? 0) > 0xffff;
        const end = offset + chunkLength + Number(splitsSurrogatePair);
        return {
          text: whole.slice(offset, end) + (end < whole.length ? `\n[More follows at the offset ${end}.]` : ''),
          action: { tool: 'read_file', path },
        };
      },
    ),
  ];
}

interface Payload {
  name: string;
  mimeType: string;
  buffer: Buffer;
}

export async function payloadsOf(files: RunFiles, paths: string[]): Promise<Payload[]> {
  const payloads: Payload[] = [];
  for (const file of paths) {
    const buffer = await readWhole(files, file, limits.modelUploadBytes / paths.length);
    payloads.push({ name: posix.basename(file), mimeType: mimeTypeOf(file), buffer });
  }
  return payloads;
}

async function readWhole(files: RunFiles, file: string, maxBytes: number): Promise<Buffer> {
  const bytes = await files.use((system) => system.read(file, 0, Math.floor(maxBytes) + 1));
  if (bytes.length > maxBytes)
    throw new LimitError(`${file} is over the ${formatBytes(maxBytes)} that this tool takes.`);
  return bytes;
}
