import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';

// Resolved through package.json's `imports`, which works from the source and from a bundle alike.
const root = path.dirname(createRequire(import.meta.url).resolve('#package.json'));

/** The path of a file that ships with Stepwright. */
export function packageFile(relativePath: string): string {
  return path.join(root, relativePath);
}

export function packageVersion(): string {
  return (JSON.parse(fs.readFileSync(packageFile('package.json'), 'utf8')) as { version: string }).version;
}
