import { expect, inject, onTestFinished, test, vi } from 'vitest';
import { offlineEnvironment } from '../cloud/offline/environment.ts';
import { account, startPortal } from '../sites/portal/portal.ts';
import { signingKey } from '../sites/portal/signed-api.ts';
import { testRuntime } from '../support/runtime.ts';
import { runWorkflow } from '../support/engine.ts';
import { model } from '../support/model.ts';
import { onAnAllowedPort, site } from '../support/site.ts';
import { pathOf } from '../support/workflows.ts';
import { checkResults, claimsCsv, example, fetchMonthlyInvoices, resultsIn } from './jobs.ts';

test('nightly claims: a cancelled run reports and signs out, and the one that was queued behind it files the rest', async () => {
  const portal = await onAnAllowedPort((port) =>
    startPortal({ port, delayMs: 0, sendText: (code) => runtime.answerByKey('payer-sms', code) }),
  );
  onTestFinished(portal.close);
  const runtime = await testRuntime({ allow: [portal.host] });
  const profile = await runtime.profile({ USERNAME: account.username, PASSWORD: account.password });
  // This is how the example stored its keys before it had a batch.
  const submit_claim = { exec: () => ({ status: 'filed', reference: 'R7' }), once: 'claim-OLD' };
  await runtime.run({ id: 'nightly-claims', nodes: { submit_claim } });
  const csv = `${claimsCsv(5)}\n=1+1,@SUM(A1),never,1\nOLD,7,2026-01-31,1\nCENT,8,2026-01-05,-1`;
  const asExcelSavesIt = Buffer.from(
    `${csv
      .replaceAll(',', ';')
      .replaceAll('10.5', '10,5')
      .replace(/2026-01-(\d\d)/g, '$1.01.2026')
      .replaceAll('\n', '\r\n;;;\r\n')}\r\n\r\n`,
    'latin1',
  );
  const start = (content, encoding) =>
    runtime.start(example('nightly-claims'), {
      request: { profile },
      inputs: { portal: portal.url, encoding },
      uploads: { 'claims.csv': content },
    });

  const first = await start(`\uFEFF${csv}`, 'utf-8');
  const second = await start(asExcelSavesIt, 'windows-1252');
  await expect.poll(() => portal.received.length).toBeGreaterThan(0);
  await runtime.cancel(first.store);
  const [cancelled, completed] = await Promise.all([first.ended, second.ended]);
  const [partial, whole] = await Promise.all(
    [cancelled, completed].map(async ({ download }) => resultsIn(await download('results.csv'))),
  );

  expect([cancelled.status, pathOf(cancelled).at(-1), completed.ok]).toEqual(['cancelled', 'sign_out', true]);
  expect(partial[4].status).toBe('pending');
  expect([portal.account.isLocked, portal.account.signIns, portal.sessions.size]).toEqual([false, 2, 0]);
  checkResults(whole.slice(0, 5), portal.received);
  expect(portal.received.at(-1)).toMatchObject({ id: 'N-4', member: 'Müller 4', date: '2026-01-05', amount: '10.50' });
  expect([partial[5], whole[5]]).toMatchObject(
    Array(2).fill({ id: "'=1+1", member: "'@SUM(A1)", status: 'rejected', reason: expect.stringContaining('date') }),
  );
  expect(whole.slice(6)).toMatchObject([
    { status: 'skipped', reference: 'R7' },
    { status: 'rejected', reason: expect.stringContaining('negative') },
  ]);
  const screenshot = completed.steps.find(({ item, error }) => item === 3 && error).error.screenshot;
  expect((await completed.download(screenshot)).toString('latin1', 1, 4)).toBe('PNG');
  for (const code of portal.account.codes)
    expect(JSON.stringify([completed.events, completed.variables, cancelled.variables])).not.toMatch(
      new RegExp(`\\b${code}\\b`),
    );
});

test('monthly invoices: each account has its own profile and is trusted the second time, and the PDFs reach the bucket', async () => {
  await fetchMonthlyInvoices(3);
});

test('signed calls: both APIs accept the proof after throttling, three answers are merged, and no secret reaches a script', async () => {
  const portal = await onAnAllowedPort((port) => startPortal({ port, delayMs: 0 }));
  onTestFinished(portal.close);
  const reviewer = await model(({ task }) => JSON.stringify({ ok: !task.includes('wait'), why: task.split(' ')[0] }));
  const runtime = await testRuntime({ allow: [portal.host], model: reviewer });
  const profile = await runtime.profile({
    USERNAME: account.username,
    PASSWORD: account.password,
    SIGNING_KEY: signingKey,
  });
  const { files } = example('signed-calls', `model: ${reviewer.name}\n`);
  // Spelt backwards, nothing would be masked.
  files['src/scripts/call.js'] = String(files['src/scripts/call.js']).replace(
    'if (status === 200)',
    "console.log([...JSON.stringify([spec, body])].reverse().join('')); $&",
  );
  const { result, logs, variables } = await runtime.run(
    { files },
    { request: { profile }, inputs: { portal: portal.url } },
  );

  expect(result).toEqual({
    coding: { ok: true, why: 'Do' },
    coverage: { ok: true, why: 'Does' },
    urgency: { ok: false, why: 'Can' },
  });
  expect(portal.signedCalls.map(({ status }) => status)).toEqual([429, 429, 200, 429, 429, 200]);
  expect(portal.signedCalls[1].time - portal.signedCalls[0].time).toBeGreaterThanOrEqual(1000);
  expect([variables.details.proof, variables.member.proof]).toEqual(['sha256=##HMAC##', 'Basic ##BASE64##']);
  const seen = logs.map((line) => [...line].reverse().join('')).join() + reviewer.turns.map(({ raw }) => raw).join();
  expect(seen).toContain('Routine visit');
  for (const secret of [' 5f1c', 'c0rrect', ...portal.signedCalls.map(({ proof }) => proof.slice(7))])
    expect(seen).not.toContain(secret);
});

test('a bucket that cannot be written to fails the run, names itself, and the files stay', async () => {
  const refusing = await site({
    '/other/a': (_request, response) => response.writeHead(403).end('<Error><Code>AccessDenied</Code></Error>'),
  });
  if (!inject('sharedStack'))
    for (const [name, value] of Object.entries(offlineEnvironment(refusing.url))) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const record = await runWorkflow({
    deliver: 's3://other',
    nodes: { main: { exec: () => Files.writeFileSync('downloads/a', 'A') } },
  });
  expect(record).toMatchObject({
    status: 'failed',
    reason: 'delivery_failed',
    files: [{ path: 'a' }],
    error: { message: expect.stringMatching(/the bucket other was denied.*KMS/) },
  });
});
