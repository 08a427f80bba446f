import { expect, onTestFinished, test } from 'vitest';
import { readFolder } from '../../shared/workflow/bundle/folder.ts';
import { account, apiKey, startPortal } from '../sites/portal/portal.ts';
import { repository } from '../support/cli.ts';
import { runWorkflow } from '../support/engine.ts';
import { onAnAllowedPort } from '../support/site.ts';

async function runExample(name, credentials) {
  const portal = await onAnAllowedPort((port) => startPortal({ port, delayMs: 0 }));
  onTestFinished(portal.close);
  const files = Object.fromEntries(readFolder(`${repository}/workflows/${name}`).files);
  return {
    portal,
    ...(await runWorkflow({ files }, { allow: [portal.host], inputs: { portal: portal.url }, credentials })),
  };
}

test('open-balance asks the API about each invoice', async () => {
  expect(await runExample('open-balance', { API_KEY: apiKey })).toMatchObject({
    outcome: 'owing',
    result: { owedCents: 22_950, unpaid: ['INV-102', 'INV-103'] },
  });
});

test('open-balance says so when its key is refused', async () => {
  expect((await runExample('open-balance', { API_KEY: 'a wrong key' })).error.message).toContain('answered 401');
});

test('fetch-invoices signs in once, and downloads every invoice', async () => {
  const { status, files, portal, download } = await runExample('fetch-invoices', {
    USERNAME: account.username,
    PASSWORD: account.password,
  });
  expect([status, portal.sessions.size, files.map(({ path }) => path)]).toEqual([
    'completed',
    1,
    [1, 2, 3, 4].map((n) => `INV-10${n}.pdf`),
  ]);
  expect(String(await download('INV-104.pdf'))).toMatch(/^%PDF/);
});
