// `npm run bench [-- NAME…]`: runs each benchmark in a process of its own, and prints their figures as one table.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import { table } from '../../cli/terminal.ts';
import { scratchFolder } from './report.ts';

/** The first eight make up the main table in docs/development.md. */
const all = [
  'actions',
  'claims',
  'rows',
  'lanes',
  'step',
  'warm',
  'cold',
  'pages',
  'evidence',
  'temporal',
  'scale',
  'lists',
  'tables',
  'console',
  'live',
];
const names = process.argv.length > 2 ? process.argv.slice(2) : all;
const unknown = names.find((name) => !all.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Use one of: ${all.join(', ')}.`);
  process.exit(2);
}

const rows = `${scratchFolder()}/rows`;
fs.writeFileSync(rows, `${JSON.stringify(['Work', 'Beside', 'Median (95% interval)', 'Rounds', 'Target'])}\n`);
const failed = names.filter((name) => {
  console.log(`== ${name}`);
  const flags = ['--no-node-snapshot', '--expose-gc'];
  const options = { stdio: 'inherit', env: { ...process.env, BENCH_ROWS: rows } };
  return spawnSync(process.execPath, [...flags, `${import.meta.dirname}/${name}.ts`], options).status !== 0;
});

console.log(
  table(
    fs
      .readFileSync(rows, 'utf8')
      .trim()
      .split('\n')
      .map((row) => JSON.parse(row)),
  ),
);
console.log(`\n${os.availableParallelism()} cores, ${os.cpus()[0].model}, Node ${process.version}`);
if (failed.length > 0) console.error(`Failed, or missed a target: ${failed.join(', ')}.`);
process.exitCode = Number(failed.length > 0);
