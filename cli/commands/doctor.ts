import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import { text } from 'node:stream/consumers';
import { launchChromium } from '../../shared/browser/launch.ts';
import { within } from '../../shared/core/async.ts';
import { asError } from '../../shared/core/errors.ts';
import { readRecord } from '../../shared/runs/record.ts';
import { createRun } from '../../shared/runs/start.ts';
import { Sandbox } from '../../shared/sandbox/host/sandbox.ts';
import { Table } from '../../shared/storage/table.ts';
import { readStoredWorkflow } from '../../shared/workflow/read-workflow.ts';
import { drive } from '../local/driver.ts';
import { openHome, operatorPolicy } from '../local/home.ts';
import { useOwnTemporaryFolder } from '../local/scratch.ts';
import { print, printJson, type JsonOption } from '../terminal.ts';

/** Each check says what it found, or throws with the remedy. */
const checks: Record<string, () => Promise<string>> = {
  async node() {
    if (Number.parseInt(process.versions.node) >= 24) return process.version;
    throw new Error(`${process.version} is too old. Use Node 24, which "npm run stepwright" does by itself.`);
  },

  async stores() {
    using home = await openHome();
    const [table, id] = [new Table<{ id: string }>(home.storage.records, 'doctor'), randomUUID()];
    await Promise.all([table.put(id, { id }), home.storage.blobs.put(`doctor/${id}`, Buffer.from(id))]);
    const [item, blob] = await Promise.all([table.get(id), home.storage.blobs.get(`doctor/${id}`)]);
    const isIntact = item?.id === id && blob && (await text(blob)) === id;
    await Promise.all([table.delete(id), home.storage.blobs.delete(`doctor/${id}`)]);
    if (isIntact) return `wrote and read a record and a file in ${home.folder}`;
    throw new Error(
      `What was written to ${home.folder} did not come back. Set STEPWRIGHT_HOME to a folder on a local disk.`,
    );
  },

  async profiles() {
    using home = await openHome();
    const names = await home.profiles.names();
    for (const name of [undefined, ...names]) await home.credentialsOf(name);
    return `${names.length} stored, and the key opens each`;
  },

  async network() {
    operatorPolicy([]);
    const allowed = process.env.STEPWRIGHT_ALLOW_HOSTS;
    return allowed ? `public addresses, and ${allowed}` : 'public addresses only';
  },

  async sandbox() {
    await using sandbox = new Sandbox();
    await sandbox.prepare(AbortSignal.timeout(30_000)).catch((cause: unknown) => {
      throw new Error(
        `${asError(cause).message}\nInstall again with Node 24. isolated-vm has no ready build for Intel Macs.`,
        { cause },
      );
    });
    return 'an isolate starts in its own process';
  },

  async browser() {
    using home = await openTrialHome();
    const browser = await launchChromium(home.browser, home.folder);
    await within(10_000, browser.close());
    return `Chromium ${browser.version()}`;
  },

  async engine() {
    using home = await openTrialHome();
    const script = `module.exports = async (page) => {
      await page.setContent('<input>'); await page.fill('input', 'typed'); return page.inputValue('input'); };`;
    const files = {
      'workflow.yaml': 'nodes: { check: { script: check.js, timeout: 30 } }',
      'shared/check/check.js': script,
    };
    const bundle = {
      name: 'doctor',
      files: new Map(Object.entries(files).map(([file, content]) => [file, Buffer.from(content)])),
    };
    const store = await createRun(home, bundle, readStoredWorkflow(bundle), { inputs: {}, uploads: [], cookies: {} });
    await drive(home, store);
    const { variables, error } = await readRecord(store);
    if (variables.script_output === 'typed') return 'a script in the sandbox typed into a page';
    throw new Error(error?.message ?? 'The script gave a wrong answer. Install Stepwright again.');
  },
};

/** So that a check leaves no run among the user's own. */
function openTrialHome(): ReturnType<typeof openHome> {
  const { XDG_CACHE_HOME, STEPWRIGHT_CHROMIUM, STEPWRIGHT_FONTS } = process.env;
  return openHome({
    XDG_CACHE_HOME,
    STEPWRIGHT_CHROMIUM,
    STEPWRIGHT_FONTS,
    STEPWRIGHT_HOME: fs.mkdtempSync(`${os.tmpdir()}/home-`),
  });
}

export async function doctor({ json }: JsonOption): Promise<number> {
  useOwnTemporaryFolder();
  const results = [];
  for (const [name, check] of Object.entries(checks)) {
    const result = await check().then(
      (detail) => ({ name, ok: true, detail }),
      (error: unknown) => ({ name, ok: false, detail: asError(error).message }),
    );
    results.push(result);
    if (!json) print(`${result.ok ? '✓' : '✗'} ${name}: ${result.detail}`);
  }
  const ok = results.every((result) => result.ok);
  const model = 'none; a step that needs one fails with model_unavailable';
  if (json) printJson({ ok, checks: results, model });
  else print(`- model: ${model}`);
  return Number(!ok);
}
