import fc from 'fast-check';
import { expect, onTestFinished } from 'vitest';
import { startPortal } from '../sites/portal/portal.ts';
import { repository, user } from '../support/cli.ts';

/** Files claims with the example, killing it `kills` times at moments drawn from `seed`, and judges by the portal. */
export async function fileClaimsWhileKilling({ kills, seed }) {
  const portal = await startPortal({ delayMs: 40 });
  onTestFinished(portal.close);
  const { start, cli } = user(portal.credentials);
  // At most one claim is sent in each life, so the work outlasts the kills.
  const claims = Array.from({ length: kills + 2 }, (_, index) => ({
    id: `C-${index}`,
    member: '01',
    date: '2026-01-05',
    amount: 10,
  }));
  const inputs = ['--input', `portal=${portal.url}`, '--input', `claims=${JSON.stringify(claims)}`];
  const moments = fc.sample(
    fc.noBias(
      fc.record({ aim: fc.constantFrom('anywhere', 'submit', 'in flight'), share: fc.integer({ min: 0, max: 1000 }) }),
    ),
    { seed, numRuns: kills },
  );

  let id;
  // After three recoveries in a row the run fails, and a person would start it again from the top.
  const goOn = async () => [
    'resume',
    id,
    '--json',
    ...((await cli('show', id)).json.status === 'failed' ? ['--from', 'sign_in'] : []),
  ];
  for (let killed = 0; killed < kills;) {
    const life = start(
      id ? await goOn() : ['run', `${repository}/workflows/file-claims`, ...inputs, '--allow-host', portal.host],
    );
    const [{ aim, share }, sentBefore] = [moments[killed], portal.received.length];
    const until = (isDue) => expect.poll(() => isDue() || life.child.exitCode !== null, { interval: 2 }).toBeTruthy();
    const wasSent = () => portal.received.length > sentBefore;
    await until(() => (id ??= life.runId()));
    if (aim !== 'anywhere')
      await until(aim === 'submit' ? () => life.output.stderr.includes('▸ submit_claim') : wasSent);
    const due = Date.now() + share * { anywhere: 2.5, submit: 0.3, 'in flight': 0.04 }[aim];
    await until(() => Date.now() >= due || life.output.stderr.includes('submit_claim → next_claim'));
    life.child.kill('SIGKILL');
    if ((await life.done).signal === 'SIGKILL') killed++;
    else expect((await cli('show', id)).json.reason).toBe('browser_lost');
  }

  let record = (await cli(...(await goOn()))).json;
  if (record.reason === 'browser_lost') record = (await cli(...(await goOn()))).json;
  const received = portal.received.map((claim) => claim.id);
  const [filed, unknown] = [record.result.filed, record.result.unknown].map((list) => list.map((claim) => claim.id));
  expect(received).toEqual([...new Set(received)]);
  expect([...filed, ...unknown].sort()).toEqual(claims.map((claim) => claim.id).sort());
  expect(received).toEqual(expect.arrayContaining(filed));
  const interrupted = record.steps.filter(({ error }) => error?.name === 'Interrupted').length;
  expect(interrupted).toBeGreaterThan(0);
  console.log(
    `Seed ${seed}: ${kills} kills, ${interrupted} inside a submit; ${received.length} of ${claims.length} claims received, none twice; ${unknown.length} unknown.`,
  );
}
