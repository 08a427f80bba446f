import { randomBytes, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { errorCode, InputError } from '../../core/errors.ts';

/** Returns the encryption key in `file`, and creates the file on first use. */
export function readKeyFile(file: string): Buffer {
  if (!fs.existsSync(file)) createKeyFile(file);
  const key = Buffer.from(fs.readFileSync(file, 'utf8'), 'base64');
  if (key.length === 32) return key;
  throw new InputError(`${file} does not hold a key of 32 bytes in base64. Restore it from your backup.`);
}

function createKeyFile(file: string): void {
  const draft = `${file}.${randomUUID()}`;
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  fs.writeFileSync(draft, `${randomBytes(32).toString('base64')}\n`, { mode: 0o600, flush: true });
  try {
    // Unlike a rename, a link cannot replace the key that another process has just made.
    fs.linkSync(draft, file);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  } finally {
    fs.rmSync(draft);
  }
}
