// `npm run save-tests [-- EXAMPLE...]`: records each example's saved test again, on the demo portal.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onThePortal, stages } from './stages.ts';

async function save(example) {
  using home = fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'stepwright-demo-'));
  const env = { ...process.env, STEPWRIGHT_HOME: home.path };
  const stepwright = (args, stdin = '') =>
    new Promise((resolve) => execFile(process.execPath, ['dist/cli.js', ...args], { env }, resolve).stdin.end(stdin));
  const code = Promise.withResolvers();
  // Without its puzzle, take-over needs no person.
  const isPlain = ['take-over', 'sign-in-with-code'].includes(example);
  const stage = await (isPlain ? onThePortal({ onCode: code.resolve }) : stages[example](stepwright));
  Object.assign(env, stage.environment);
  await stage.prepare?.();

  const args = ['dist/cli.js', 'run', `workflows/${example}`, ...stage.flags, '--save-test', 'demo'];
  const cli = spawn(process.execPath, args, { stdio: ['ignore', 'inherit', 'pipe'], env });
  let output = '';
  cli.stderr.on('data', (text) => ((output += text), process.stderr.write(text)));
  void code.promise.then(async (message) => {
    const answer = () => stepwright(['answer', /^Run (\S+) of/m.exec(output)[1], /\d+/.exec(message)[0]]);
    // The code is sent before the run asks for it.
    while (cli.exitCode === null && (await answer()));
  });
  await once(cli, 'close');
  await stage.close();
  if (!output.includes('Saved the test') || output.includes('does not pass')) process.exitCode = 1;
}

const named = process.argv.slice(2);
for (const example of named.length > 0 ? named : fs.readdirSync('workflows')) await save(example);
