import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';

const needsRunner = /(async function toMatchAriaSnapshot\([^]*?)if \(!testInfo\)\s+throw .*/;
// An empty snapshot asks the runner to write one, and would pass.
const needsText = `if (typeof expectedParam !== "string" || !expectedParam.trim())
    throw new TypeError("toMatchAriaSnapshot takes the snapshot as text. There are no snapshot files: get the text from locator.ariaSnapshot().");`;

/** Returns the source of Playwright Test's `expect`, whose `toMatchAriaSnapshot` needs no test runner. */
export function expectSource(): string {
  const manifest = createRequire(import.meta.url).resolve('playwright/package.json');
  const source = fs.readFileSync(path.join(manifest, '../lib/matchers/expect.js'), 'utf8');
  if (!needsRunner.test(source)) throw new Error("Playwright's toMatchAriaSnapshot has changed shape.");
  return source.replace(needsRunner, `$1${needsText}`);
}
