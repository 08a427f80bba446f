// What each example needs around it for `npm start`. `stepwright(args, stdin)` runs the CLI with the stage's environment.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parse } from 'yaml';
import { startBucket } from '../bucket.ts';
import { startModel } from '../model/model.ts';
import { passwordOf, startVendor } from '../vendor.ts';
import { startPortal } from './portal.ts';

export async function onThePortal(options = {}, flags = []) {
  const { PORTAL_LAYOUT: layout, PORTAL_DELAY_MS: delay } = process.env;
  const portal = await startPortal({ layout, delayMs: delay ? Number(delay) : undefined, ...options });
  const claims = () => portal.received.map(({ id, status }) => `${id} (${status})`).join(', ');
  return {
    environment: portal.credentials,
    flags: [...flags, '--input', `portal=${portal.url}`, '--allow-host', portal.host],
    report: () => claims() && `The portal received: ${claims()}`,
    close: portal.close,
    portal,
  };
}

export const stages = {
  'fetch-invoices': () => onThePortal(),
  'open-balance': () => onThePortal(),
  'sign-in-with-code': () => onThePortal(),

  // An earlier run files the first claim, so that the run which is shown has one to skip.
  async 'file-claims'(stepwright) {
    const stage = await onThePortal();
    const { settings } = stage.portal;
    const file = 'workflows/file-claims/claims.yaml';
    const [first] = parse(fs.readFileSync(file, 'utf8'), { schema: 'failsafe' }).claims;
    return {
      ...stage,
      flags: ['--inputs', file, ...stage.flags],
      hasResults: true,
      async prepare() {
        console.error(`An earlier run files ${first.id}.`);
        const chosen = { ...settings };
        Object.assign(settings, { layout: 'usual', delayMs: 0 });
        const claims = `claims=${JSON.stringify([{ ...first, amount: Number(first.amount) }])}`;
        const failure = await stepwright(['run', 'workflows/file-claims', '--input', claims, ...stage.flags]);
        if (failure) console.error(failure.message);
        Object.assign(settings, chosen);
      },
    };
  },

  // Its keys would outlive this portal, so it gets a data folder of its own.
  async 'nightly-claims'(stepwright) {
    const home = fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'stepwright-demo-'));
    const sendText = (code) => stepwright(['answer', '--key', 'payer-sms', code]);
    const stage = await onThePortal({ sendText }, ['--upload', 'workflows/nightly-claims/claims.csv']);
    return {
      ...stage,
      environment: { ...stage.environment, STEPWRIGHT_HOME: home.path },
      hasResults: true,
      close: () => stage.close().then(home.remove),
    };
  },

  async 'monthly-invoices'(stepwright) {
    const [vendor, bucket, accounts] = [await startVendor(), await startBucket(), ['K1', 'K2', 'K3']];
    for (const account of accounts)
      await stepwright(['profile', 'set', `vendor-${account}`, 'PASSWORD'], passwordOf(account));
    const inputs = { accounts: JSON.stringify(accounts), portal: vendor.url, month: '2026-01', bucket: 'books' };
    const credentials = Object.entries(vendor.credentials).map(([key, value]) => [
      `STEPWRIGHT_CREDENTIAL_${key}`,
      value,
    ]);
    return {
      environment: { ...Object.fromEntries(credentials), ...bucket.environment },
      flags: [
        ...Object.entries(inputs).flatMap((pair) => ['--input', pair.join('=')]),
        ...vendor.hosts.flatMap((host) => ['--allow-host', host]),
      ],
      report: () => `The stand-in for S3 received: ${[...bucket.objects.keys()].sort().join(', ')}`,
      close: () => Promise.all([vendor.close(), bucket.close()]),
    };
  },

  async 'signed-calls'() {
    const stage = await onThePortal();
    if (process.env.STEPWRIGHT_MODEL) return stage;
    const { name, url, close } = await startModel(() =>
      JSON.stringify({ ok: true, why: 'A scripted reply. Set STEPWRIGHT_MODEL for a real one.' }),
    );
    return {
      ...stage,
      environment: { ...stage.environment, STEPWRIGHT_MODEL: name, STEPWRIGHT_MODEL_URL: `${url}/v1` },
      close: () => Promise.all([stage.close(), close()]),
    };
  },
};
