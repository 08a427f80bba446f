// `npm start [-- EXAMPLE] [FLAGS]`: runs an example on the demo portal, through the CLI.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { stages } from './stages.ts';

const given = process.argv.slice(2);
const example = given[0]?.startsWith('-') === false ? given.shift() : 'file-claims';
// That one happens in the console, and ends the process itself.
if (example === 'take-over') await import('./take-over-demo.ts');
if (!Object.hasOwn(stages, example)) {
  console.error(`There is no example "${example}". Use one of: ${Object.keys(stages).join(', ')}, take-over.`);
  process.exit(2);
}

const env = { ...process.env };
const stepwright = (args, stdin = '') =>
  new Promise((resolve) => execFile(process.execPath, ['dist/cli.js', ...args], { env }, resolve).stdin.end(stdin));
const stage = await stages[example](stepwright);
Object.assign(env, stage.environment);
await stage.prepare?.();

using scratch = fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'stepwright-demo-'));
const { out = scratch.path } = parseArgs({ args: given, options: { out: { type: 'string' } }, strict: false }).values;
const args = ['run', `workflows/${example}`, ...stage.flags, ...given];
if (stage.hasResults && out === scratch.path) args.push('--out', out);
console.error(`$ stepwright ${args.join(' ')}\n`);
const cli = spawn(process.execPath, ['dist/cli.js', ...args], { stdio: 'inherit', env });
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => cli.kill(signal));
const [exitCode] = await once(cli, 'exit');

const results = path.join(out, 'results.csv');
if (fs.existsSync(results)) console.error(`\nresults.csv:\n${fs.readFileSync(results, 'utf8').trim()}`);
if (stage.report()) console.error(`\n${stage.report()}`);
await stage.close();
process.exitCode = exitCode ?? 1;
