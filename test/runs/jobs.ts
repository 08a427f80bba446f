// The three unattended examples, on either runtime. Each is judged by what its site received.
import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { GetObjectCommand, S3 } from '@aws-sdk/client-s3';
import { parse } from 'csv-parse/sync';
import { expect, inject, onTestFinished, vi } from 'vitest';
import { readFolder } from '../../shared/workflow/bundle/folder.ts';
import { startBucket } from '../sites/bucket.ts';
import { passwordOf, startVendor } from '../sites/vendor.ts';
import { repository } from '../support/cli.ts';
import { testRuntime } from '../support/runtime.ts';
import { onAnAllowedPort } from '../support/site.ts';

export const example = (name, more = '') => {
  const files = Object.fromEntries(readFolder(`${repository}/workflows/${name}`).files);
  return { files: { ...files, 'workflow.yaml': files['workflow.yaml'] + more } };
};

/** Every seventh claim is over the portal's limit. */
export function claimsCsv(count) {
  const rows = Array.from(
    { length: count },
    (_, index) => `N-${index},Müller ${index},2026-01-05,${index % 7 === 3 ? 20_000 : 10.5}`,
  );
  return ['id,member,date,amount', ...rows].join('\n');
}

export const resultsIn = (csv) => parse(csv, { columns: true, bom: true, delimiter: /[,;]/.exec(csv)[0] });

/** The objects that a run has delivered to the bucket `books`, by key. */
export async function openBucket() {
  const shared = inject('sharedStack');
  if (!shared) {
    const bucket = await startBucket();
    for (const [name, value] of Object.entries(bucket.environment)) vi.stubEnv(name, value);
    onTestFinished(() => bucket.close().then(() => void vi.unstubAllEnvs()));
    return async (key) => bucket.objects.get(`books/${key}`);
  }
  const s3 = new S3({ credentials: { accessKeyId: 'admin', secretAccessKey: 'offline' } });
  await s3.createBucket({ Bucket: 'books' });
  return async (Key) => buffer((await s3.send(new GetObjectCommand({ Bucket: 'books', Key }))).Body);
}

export async function fetchMonthlyInvoices(count) {
  const vendor = await startVendor(onAnAllowedPort);
  onTestFinished(vendor.close);
  const objectAt = await openBucket();
  const runtime = await testRuntime({ allow: vendor.hosts });
  const accounts = Array.from({ length: count }, () => randomUUID().slice(0, 8));
  for (const account of accounts) await runtime.profile({ PASSWORD: passwordOf(account) }, `vendor-${account}`);
  const profile = await runtime.profile({ ...vendor.credentials, VENDOR: { value: vendor.url, plain: true } });
  const fetch = (month, more = []) =>
    runtime.run(example('monthly-invoices'), {
      request: { profile },
      inputs: { accounts: [...accounts, ...more], portal: vendor.url, month, bucket: 'books' },
    });

  const first = await fetch('2026-01');
  expect(first.result).toMatchObject(accounts.map(() => ({ error: null, result: { wasTrusted: false } })));
  const second = await fetch('2026-02', ['../other', 'unheard-of']);
  expect(second.result).toMatchObject([
    ...accounts.map(() => ({ result: { wasTrusted: true } })),
    { error: { message: expect.stringContaining("not among the workflow's profiles (vendor-*)") } },
    { error: { message: expect.stringContaining('no profile "vendor-unheard-of"') } },
  ]);

  expect(vendor.signIns).toHaveLength(2 * count);
  for (const { account, device = account, ...sent } of vendor.signIns)
    expect({ device, ...sent }).toEqual({
      passwort: passwordOf(account),
      zone: 'Europe/Berlin',
      device: account,
      session: undefined,
    });
  expect(vendor.tracked.length).toBeGreaterThan(0);
  expect(
    vendor.tracked.flatMap(({ headers }) => Object.keys(headers)).filter((name) => /cookie|authorization/.test(name)),
  ).toEqual([]);
  for (const account of accounts) {
    for (const month of ['2026-01', '2026-02'])
      expect(String(await objectAt(`invoices/${month}/${account}.pdf`))).toMatch(
        new RegExp(`^%PDF[^]*%${account} ${month}`),
      );
  }
}

/** No claim was received twice, and each row of the results says no more than is so. */
export function checkResults(rows, received) {
  expect(received.map(({ id }) => id)).toEqual([...new Set(received.map(({ id }) => id))]);
  for (const { id, member, status, reason, reference } of rows.filter((row) => row.status !== 'unknown')) {
    const held = received.find((claim) => claim.id === id);
    const filed = { member, status: 'filed', reference };
    const expected = { done: filed, skipped: filed, rejected: { member, status, reason } }[status];
    expect(held, `${id} is ${status}: ${reason}`).toEqual(expected && expect.objectContaining(expected));
  }
}
