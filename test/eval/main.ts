// `npm run eval -- [MODEL] [--task NAME] [--json]`: gives a model tasks on the demo portal, and scores what the portal received.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { isDeepStrictEqual, parseArgs, promisify } from 'node:util';
import { startPortal } from '../sites/portal/portal.ts';
import { workflowFiles } from '../support/workflows.ts';
import { tasks } from './tasks.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { task: { type: 'string', multiple: true }, json: { type: 'boolean' } },
});
const [model = process.env.STEPWRIGHT_MODEL] = positionals;
const names = values.task ?? Object.keys(tasks);
if (!model || !names.every((name) => name in tasks)) {
  console.error(`Usage: npm run eval -- MODEL [--task NAME] [--json]\nThe tasks are: ${Object.keys(tasks).join(', ')}`);
  process.exit(2);
}

async function attempt(name) {
  const { layout, workflow, inputs, uploads = {}, files, check = () => true } = tasks[name];
  using folder = fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'sw-eval-'));
  const portal = await startPortal({ layout });
  const given = {
    ...(workflow && workflowFiles(workflow)),
    ...uploads,
    'inputs.json': JSON.stringify({ portal: portal.url, ...inputs }),
  };
  for (const [file, content] of Object.entries(given)) fs.writeFileSync(path.join(folder.path, file), content);
  const args = [
    ...['dist/cli.js', 'run', workflow ? folder.path : 'workflows/file-claims', '--json', '--allow-host', portal.host],
    ...['--inputs', path.join(folder.path, 'inputs.json')],
    ...Object.keys(uploads).flatMap((file) => ['--upload', path.join(folder.path, file)]),
  ];
  const env = {
    ...process.env,
    ...portal.credentials,
    STEPWRIGHT_MODEL: model,
    STEPWRIGHT_HOME: path.join(folder.path, 'home'),
  };
  const startedAt = performance.now();
  const { stdout } = await promisify(execFile)(process.execPath, args, { env }).catch((failed) => failed);
  const seconds = Math.round((performance.now() - startedAt) / 100) / 10;
  await portal.close();

  const record = JSON.parse(stdout);
  const received = portal.received.map(({ id, member, date, amount }) => ({
    id,
    member,
    date,
    amount: Number(amount),
  }));
  const passed = record.ok === true && isDeepStrictEqual(received, files) && check(record, portal);
  const { modelCalls = 0, tokens: { input = 0, output = 0 } = {} } = record;
  const problem = passed
    ? null
    : (record.error?.message ?? `The portal received ${JSON.stringify(received)}; the outcome is ${record.outcome}.`);
  return { name, passed, modelCalls, tokens: input + output, seconds, problem };
}

const results = [];
for (const name of names) {
  const { passed, modelCalls, tokens, seconds, problem } = results[results.push(await attempt(name)) - 1];
  console.error(
    `${passed ? '✓' : '✗'} ${name}: ${modelCalls} calls, ${tokens} tokens, ${seconds} s${problem ? `\n    ${problem}` : ''}`,
  );
}
const total = (field) => Math.round(results.reduce((sum, result) => sum + Number(result[field]), 0));
const summary = `${model}: ${total('passed')} of ${results.length} tasks, ${total('modelCalls')} calls, ${total('tokens')} tokens, ${total('seconds')} s`;
console.log(values.json ? JSON.stringify({ model, tasks: results }, null, 2) : summary);
