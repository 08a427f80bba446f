// Files claims on the demo portal: by the example through the CLI, and by one plain Playwright program. Each is a whole process.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { parseDocument } from 'yaml';
import { account, startPortal } from '../sites/portal/portal.ts';
import { plainLaunchOptions, runNode } from './processes.ts';
import { scratchFolder, timed } from './report.ts';

export const example = 'workflows/file-claims';

/** One in ten is over the portal's limit. */
export function claimRows(length) {
  const claimAt = (index) => ({
    id: `C-${index}`,
    member: '004217',
    date: '2026-01-05',
    amount: index % 10 === 1 ? 18_000 : 76,
  });
  return Array.from({ length }, (_, index) => claimAt(index));
}

/** `claimsFor(round)` gives a round's claims. The warm-up is round 0. */
export async function filingSides(claimsFor, { delayMs, lanes }) {
  const [folder, launch] = [scratchFolder(), await plainLaunchOptions()];
  const workflow = `${folder}/file-claims`;
  fs.cpSync(example, workflow, { recursive: true });
  if (lanes) {
    const document = parseDocument(fs.readFileSync(`${workflow}/workflow.yaml`, 'utf8'));
    document.setIn(['nodes', 'claims', 'concurrency'], lanes);
    fs.writeFileSync(`${workflow}/workflow.yaml`, String(document));
  }

  const msOf = (argsFor) => async (round) => {
    const [portal, out] = [await startPortal({ delayMs }), fs.mkdtempSync(`${folder}/out-`)];
    // A claim that an earlier round has filed would be skipped.
    const claims = claimsFor(round).map((claim) => ({ ...claim, id: `${claim.id}-${round}` }));
    const inputs = `${folder}/inputs.json`;
    fs.writeFileSync(inputs, JSON.stringify({ portal: portal.url, claims }));
    const environment = { ...portal.credentials, STEPWRIGHT_HOME: `${folder}/home` };
    const ms = await timed(() => runNode(argsFor({ portal, out, claims, inputs }), environment));
    const statuses = claims.map(({ id, amount }) => `${id} ${amount > 10_000 ? 'rejected' : 'filed'}`);
    assert.deepEqual(portal.received.map(({ id, status }) => `${id} ${status}`).sort(), statuses.sort());
    const receipts = fs.readdirSync(out).filter((name) => name.endsWith('.pdf'));
    assert.equal(receipts.length, statuses.filter((status) => status.endsWith('filed')).length);
    assert.ok(fs.existsSync(`${out}/results.csv`));
    await portal.close();
    return ms;
  };
  return {
    // The example keeps a picture of each step. The plain program takes none, and neither does Stepwright by default.
    stepwright: msOf(({ portal, out, inputs }) => [
      ...['dist/cli.js', 'run', workflow, '--inputs', inputs, '--allow-host', portal.host],
      ...['--evidence', 'failures', '--out', out],
    ]),
    plain: msOf(({ portal, out, claims }) => [
      `${import.meta.dirname}/plain-claims.cjs`,
      JSON.stringify({ launch, portal: portal.url, account, claims, out }),
    ]),
  };
}
