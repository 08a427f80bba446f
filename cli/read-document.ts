import fs from 'node:fs';
import { asError, InputError } from '../shared/core/errors.ts';
import { isObject, type JsonObject } from '../shared/core/json.ts';
import { formatBytes, limits } from '../shared/core/limits.ts';
import { SourceDocument } from '../shared/workflow/parse/document.ts';
import { formatProblem, ProblemsError } from '../shared/workflow/parse/problems.ts';
import { warn } from './terminal.ts';

const shapes = {
  inputs: 'map the names of inputs to their values, such as "portal: https://…"',
  event: 'hold one EventBridge event',
};

/** Reads a JSON or YAML file that must hold an object. */
export function readDocument(what: keyof typeof shapes, file: string, schema?: JsonObject): SourceDocument {
  const document = new SourceDocument(file, readBounded(what, file), schema);
  if (document.value !== undefined && !isObject(document.value)) document.report([], `The file must ${shapes[what]}.`);
  if (document.problems.some(({ severity }) => severity === 'error')) throw new ProblemsError(document.problems);
  for (const problem of document.problems) warn(formatProblem(problem));
  return document;
}

export function readBounded(what: string, file: string, maxBytes = limits.documentBytes): Buffer {
  try {
    const bytes = readStart(file, maxBytes + 1);
    if (bytes.length <= maxBytes) return bytes;
  } catch (cause) {
    throw new InputError(`Cannot read the ${what} in ${file}. Check its path. (${asError(cause).message})`, { cause });
  }
  throw new InputError(
    `${file} is over the limit of ${formatBytes(maxBytes)}. ${what === 'inputs' ? 'Give large data with --upload' : 'Make it smaller'}.`,
  );
}

/** Reads at most `maxBytes`. The file may be a pipe, whose size cannot be checked first. */
function readStart(file: string, maxBytes: number): Buffer {
  const [descriptor, bytes] = [fs.openSync(file, 'r'), Buffer.alloc(maxBytes)];
  try {
    for (let length = 0; ;) {
      const count = fs.readSync(descriptor, bytes, length, maxBytes - length, null);
      if (count === 0) return bytes.subarray(0, length);
      length += count;
    }
  } finally {
    fs.closeSync(descriptor);
  }
}
