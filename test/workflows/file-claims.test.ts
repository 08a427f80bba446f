import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { resultsIn } from '../runs/jobs.ts';
import { repository } from '../support/cli.ts';
import { tempFolder } from '../support/folders.ts';

test.each([[[]], [['--move-browser']]])('the demo files its claims, with the flags %j', async (flags) => {
  const [home, out] = [tempFolder(), tempFolder()];
  const options = { cwd: repository, env: { ...process.env, STEPWRIGHT_HOME: home, PORTAL_DELAY_MS: '0' } };
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    ['test/sites/portal/demo.ts', '--out', out, ...flags],
    options,
  );
  expect(JSON.parse(stdout)).toMatchObject({ total: 3, done: 1, rejected: 1, skipped: 1 });
  const results = fs.readFileSync(`${out}/results.csv`, 'utf8');
  expect(resultsIn(results)).toMatchObject([
    { id: 'C-1001', status: 'skipped', reference: 'R1001' },
    { id: 'C-1002', status: 'rejected', reason: expect.stringContaining('prior approval') },
    { id: 'C-1003', status: 'done', reference: 'R1003', member: '000358' },
  ]);
  expect(stderr).toContain(results.trim());
  expect(stderr).toContain('The portal received: C-1001 (filed), C-1002 (rejected), C-1003 (filed)\n');
  expect(stderr.includes('moved to a new process')).toBe(flags.length > 0);
  expect(fs.readdirSync(out)).toEqual(['R1003.pdf', 'failures', 'results.csv']);
});
