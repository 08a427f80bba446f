// The parts of `doctor` that are the same locally and in a stack.
import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { remoteLosses } from '../shared/browser/providers/remote/losses.ts';
import type { RunRecord } from '../shared/contract/run.ts';
import { asError } from '../shared/core/errors.ts';
import type { Storage } from '../shared/storage/ports.ts';
import { Table } from '../shared/storage/table.ts';
import type { Bundle } from '../shared/workflow/bundle/bundle.ts';
import { print, printJson, type JsonOption } from './terminal.ts';

/** Each check returns what it found, or throws an error that names the remedy. */
export type Checks = Record<string, () => Promise<string>>;

export async function runChecks(checks: Checks, { json }: JsonOption): Promise<number> {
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
  if (json) printJson({ ok, checks: results });
  return Number(!ok);
}

export async function canWriteAndRead({ records, blobs }: Storage): Promise<boolean> {
  const [table, id] = [new Table<{ id: string }>(records, 'doctor'), randomUUID()];
  await Promise.all([table.put(id, { id }), blobs.put(`doctor/${id}`, Buffer.from(id))]);
  const [item, blob] = await Promise.all([table.get(id), blobs.get(`doctor/${id}`)]);
  const isIntact = item?.id === id && blob !== undefined && (await text(blob)) === id;
  await Promise.all([table.delete(id), blobs.delete(`doctor/${id}`)]);
  return isIntact;
}

const trialScript = `module.exports = async (page) => {
  await page.setContent('<input>');
  await page.fill('input', 'typed');
  return page.inputValue('input');
};`;

function bundleOf(files: Record<string, string>): Bundle {
  return { name: 'doctor', files: new Map(Object.entries(files).map(([file, text]) => [file, Buffer.from(text)])) };
}

function trialIn(browser: { use?: string }): Bundle {
  const workflow = { browser, nodes: { check: { script: 'check.js', timeout: 30 } } };
  return bundleOf({ 'workflow.json': JSON.stringify(workflow), 'shared/check/check.js': trialScript });
}

export const trialWorkflow = trialIn({});

/** A trial in each remote browser, and then what such a browser cannot guarantee. */
export function remoteChecks(names: string[], run: (trial: Bundle) => Promise<RunRecord>): Checks {
  if (names.length === 0) return {};
  const trials = names.map(
    (use) => [`browser ${use}`, async () => describeTrial(await run(trialIn({ use })))] as const,
  );
  const losses = ['compared with the packaged browser:', ...remoteLosses].join('\n  - ');
  return { ...Object.fromEntries(trials), 'remote browsers': async () => losses };
}

export const trialRequest = { inputs: {}, uploads: [], cookies: {} };

export function describeTrial({ variables, error, ok }: RunRecord): string {
  if (ok === null) throw new Error('The trial did not end in time. The browser may be serving another run.');
  if (variables.script_output === 'typed') return 'a script in the sandbox typed into a page';
  throw new Error(error?.message ?? 'The test script returned the wrong value. Reinstall Stepwright.');
}

/** The model is offered the tools of a real step, and passes only by calling one. */
const modelTrial = bundleOf({
  'workflow.yaml': `captureFailures: false
nodes:
  ask:
    instructions: This is a test of the connection. Leave the page alone, and call take_transition now.
    maxTurns: 3
    timeout: 90`,
});

export async function checkModel(
  name: string | undefined,
  run: (trial: Bundle) => Promise<RunRecord>,
): Promise<string> {
  if (!name || name === 'none')
    return 'none is set, so a step that needs one fails with model_unavailable, unless its workflow names one';
  const { ok, error } = await run(modelTrial);
  if (ok) return `${name} answers, and calls a tool`;
  throw new Error(error?.message ?? `${name} did not answer in time.`);
}
