import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { repository } from '../support/cli.ts';
import { tempFolder } from '../support/folders.ts';
import { fileClaimsWhileKilling } from './killing.ts';

test.each([[[]], [['--move-browser']]])('the demo files its claims, with the flags %j', async (flags) => {
  const [home, out] = [tempFolder(), tempFolder()];
  const options = { cwd: repository, env: { ...process.env, STEPWRIGHT_HOME: home, PORTAL_DELAY_MS: '0' } };
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    ['test/sites/portal/demo.ts', '--out', out, ...flags],
    options,
  );
  expect(JSON.parse(stdout)).toEqual({
    filed: [
      { id: 'C-1001', reference: 'R1001' },
      { id: 'C-1003', reference: 'R1003' },
    ],
    rejected: [{ id: 'C-1002', reason: expect.stringContaining('prior approval') }],
    unknown: [],
  });
  expect(stderr).toContain('The portal received: C-1001 (filed), C-1002 (rejected), C-1003 (filed)\n');
  expect(stderr.includes('moved to a new process')).toBe(flags.length > 0);
  expect(fs.readdirSync(out)).toEqual(['R1001.pdf', 'R1003.pdf']);
});

test('killed at 8 random moments and resumed, it files no claim twice', { timeout: 600_000 }, async () => {
  await fileClaimsWhileKilling({ kills: 8, seed: 1 });
});
