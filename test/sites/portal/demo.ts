// `npm start [-- EXAMPLE] [FLAGS]`: runs an example on the demo portal, through the CLI.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { stages } from './stages.ts';

const given = process.argv.slice(2);
const example = given[0]?.startsWith('-') === false ? given.shift() : 'file-claims';
if (!Object.hasOwn(stages, example)) {
  console.error(`There is no example "${example}". Use one of: ${Object.keys(stages).join(', ')}.`);
  process.exit(2);
}

const env = { ...process.env };
const stepwright = (args, stdin = '') =>
  new Promise((resolve) => execFile(process.execPath, ['dist/cli.js', ...args], { env }, resolve).stdin.end(stdin));
const stage = await stages[example](stepwright);
Object.assign(env, stage.environment);
await stage.prepare?.();

const args = ['run', `workflows/${example}`, ...stage.flags, ...given];
console.error(`$ stepwright ${args.join(' ')}\n`);
const cli = spawn(process.execPath, ['dist/cli.js', ...args], { stdio: 'inherit', env });
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => cli.kill(signal));
const [exitCode] = await once(cli, 'exit');

if (stage.report()) console.error(`\n${stage.report()}`);
await stage.close();
process.exitCode = exitCode ?? 1;
