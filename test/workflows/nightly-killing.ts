import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, vi } from 'vitest';
import { openHome } from '../../shared/runtime/local/home.ts';
import { storeAnswer } from '../../shared/runs/questions/answer.ts';
import { answerByKey } from '../../shared/runs/questions/answer-by-key.ts';
import { RunStore } from '../../shared/storage/run-store.ts';
import { startPortal } from '../sites/portal/portal.ts';
import { repository, user } from '../support/cli.ts';
import { writeFiles } from '../support/folders.ts';
import { checkResults, claimsCsv, resultsIn } from '../runs/jobs.ts';

export const answerTheCode = (home, answer) =>
  answerByKey(home, home.cipher, { key: 'payer-sms', answer }, (store, request) =>
    storeAnswer(home, store, home.cipher, request),
  );

/** The nightly example with forced moves and `kills` kills. Its file is uploaded again in mid-run, and once more afterwards. */
export async function fileNightlyWhileKilling({ claims, kills, seed }) {
  const portal = await startPortal({
    delayMs: 20,
    sendText: (code) => answerTheCode(home, code),
  });
  onTestFinished(portal.close);
  const { start, cli, cwd, home: folder } = user(portal.credentials);
  using home = await openHome({ STEPWRIGHT_HOME: folder });
  // Each upload would send a rejected claim again, so the file has none.
  writeFiles(cwd, { 'claims.csv': claimsCsv(claims).replaceAll(',20000', ',20') });
  const flags = ['--move-browser', '--allow-host', portal.host, '--json'];
  const upload = () => {
    const life = start([
      'run',
      `${repository}/workflows/nightly-claims`,
      '--upload',
      'claims.csv',
      '--input',
      `portal=${portal.url}`,
      ...flags,
    ]);
    return expect
      .poll(life.runId)
      .toBeDefined()
      .then(() => ({ id: life.runId(), life }));
  };
  const statusOf = async ({ id }) => (await new RunStore(home.storage, id).run()).status;
  const goOn = (run) => void (run.life = start(['resume', run.id, ...flags]));

  const runs = [await upload()];
  const moments = fc.sample(
    fc.noBias(fc.record({ isInFlight: fc.boolean(), share: fc.integer({ min: 0, max: 1000 }) })),
    { seed, numRuns: kills },
  );
  for (const [index, { isInFlight, share }] of moments.entries()) {
    if (index === 1) runs.push(await upload());
    const due = Math.max(portal.received.length + Number(isInFlight), Math.floor((index * claims) / (kills + 2)));
    // Unlike `expect.poll`, this makes no error for each of its many attempts.
    await vi.waitUntil(() => portal.received.length >= due, { interval: 2, timeout: 600_000 });
    await sleep(share * (isInFlight ? 0.02 : 2));
    const statuses = await Promise.all(runs.map(statusOf));
    const victim =
      runs[
        Math.max(
          statuses.findIndex((status) => status !== 'queued'),
          0,
        )
      ];
    victim.life.child.kill('SIGKILL');
    await victim.life.done;
    goOn(victim);
    for (const run of runs) if (run !== victim && run.life.child.exitCode !== null) goOn(run);
  }
  for (const run of runs) while ((await run.life.done).code !== 0 && (await statusOf(run)) !== 'completed') goOn(run);

  const received = portal.received.length;
  const last = await upload();
  expect((await last.life.done).json.status).toBe('completed');
  expect([portal.received.length, portal.account.isLocked]).toEqual([received, false]);
  const reasons = [];
  for (const { id } of [...runs, last]) {
    await cli('show', id, '--out', id);
    const rows = resultsIn(fs.readFileSync(`${cwd}/${id}/results.csv`));
    expect(rows).toHaveLength(claims);
    checkResults(rows, portal.received);
    reasons.push(...rows.map(({ reason }) => reason));
  }
  expect(reasons).toContain('The check found it on the site.');
  // What a kill has kept from the portal stays unknown, since the check cannot rule out that it is still on its way.
  const { items } = (await last.life.done).json;
  expect(items).toMatchObject({ skipped: received, unknown: claims - received });
  expect(items.unknown).toBeLessThan(kills);
}
