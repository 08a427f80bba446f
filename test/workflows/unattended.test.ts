import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { repository } from '../support/cli.ts';
import { tempFolder } from '../support/folders.ts';
import { fileNightlyWhileKilling } from './nightly-killing.ts';

test('nightly claims: with moves, kills and the file uploaded three times, nothing is filed twice and the account never locks', async () => {
  await fileNightlyWhileKilling({ claims: 9, kills: 4, seed: 3 });
});

test.each([
  ['nightly-claims', 'The portal received: N-1001 (filed), N-1002 (rejected), N-1003 (filed)\n'],
  [
    'monthly-invoices',
    'received: books/invoices/2026-01/K1.pdf, books/invoices/2026-01/K2.pdf, books/invoices/2026-01/K3.pdf',
  ],
  ['signed-calls', 'Run completed: success'],
])('npm start -- %s', async (example, told) => {
  const options = { cwd: repository, env: { ...process.env, STEPWRIGHT_HOME: tempFolder(), PORTAL_DELAY_MS: '0' } };
  expect(
    (await promisify(execFile)(process.execPath, ['test/sites/portal/demo.ts', example], options)).stderr,
  ).toContain(told);
});
