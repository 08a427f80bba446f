// The claims example through the CLI, beside the same job as one plain Playwright program. Each is a whole process.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import { account, startPortal } from '../sites/portal/portal.ts';
import { plainLaunchOptions } from './plain-launch.ts';
import { inTurns, report, scratchFolder, timed } from './report.ts';

const [example, folder] = ['workflows/file-claims', scratchFolder()];
const { claims: given } = parse(fs.readFileSync(`${example}/claims.yaml`, 'utf8'), { schema: 'failsafe' });
const launch = await plainLaunchOptions();
let rounds = 0;

async function compare(work, portalOptions, target) {
  const portal = await startPortal(portalOptions);
  const env = { ...process.env, ...portal.credentials, STEPWRIGHT_HOME: `${folder}/home` };
  const msOf = (argsFor) => async () => {
    const out = fs.mkdtempSync(`${folder}/out-`);
    // A claim that an earlier round has filed would be skipped.
    const claims = given.map((claim) => ({ ...claim, id: `${claim.id}-${rounds}`, amount: Number(claim.amount) }));
    const inputs = `${folder}/inputs-${rounds++}.json`;
    fs.writeFileSync(inputs, JSON.stringify({ portal: portal.url, claims }));
    const args = argsFor({ out, claims, inputs });
    const ms = await timed(() => promisify(execFile)(process.execPath, args, { env }));
    assert.deepEqual(
      portal.received.splice(0).map(({ status }) => status),
      ['filed', 'rejected', 'filed'],
    );
    assert.deepEqual(
      fs.readdirSync(out).filter((name) => name.includes('.')),
      ['R1001.pdf', 'R1003.pdf', 'results.csv'],
    );
    return ms;
  };
  const { ratios } = await inTurns(7, {
    plain: msOf(({ out, claims }) => [
      `${import.meta.dirname}/plain-claims.cjs`,
      JSON.stringify({ launch, portal: portal.url, account, claims, out }),
    ]),
    stepwright: msOf(({ out, inputs }) => [
      'dist/cli.js',
      'run',
      example,
      '--inputs',
      inputs,
      '--allow-host',
      portal.host,
      '--out',
      out,
    ]),
  });
  await portal.close();
  report(work, 'One plain Playwright program', ratios('stepwright', 'plain'), target);
}

await compare('The claims example, as a whole process', {}, { atMost: 1.3 });
await compare('The same, on a portal that answers at once', { delayMs: 0 });
