import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { InputError } from '../shared/core/errors.ts';
import { limits } from '../shared/core/limits.ts';
import { decodeText } from '../shared/core/text.ts';

/** From a hidden prompt, or else from stdin, less one final line break. */
export function readSecret(question: string): Promise<string> {
  return process.stdin.isTTY ? askUnseen(question) : readPipedValue();
}

async function readPipedValue(): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of process.stdin) {
    bytes = Buffer.concat([bytes, chunk as Buffer]);
    // Enough to be refused as too long.
    if (bytes.length > 2 * limits.credentialBytes) return bytes.toString();
  }
  return decodeText(bytes, 'The value').replace(/\r?\n$/, '');
}

async function askUnseen(question: string): Promise<string> {
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  using prompt = createInterface({ input: process.stdin, output: nowhere, terminal: true });
  process.stderr.write(question);
  try {
    return await prompt.question('');
  } catch (cause) {
    throw new InputError('No value was given. Nothing was stored.', { cause });
  } finally {
    process.stderr.write('\n');
  }
}
