// Runs the built CLI as a user does.
import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { inject, onTestFinished } from 'vitest';
import { tempFolder } from './folders.ts';
import { workflowFiles } from './workflows.ts';

export const repository = path.resolve(import.meta.dirname, '../..');

/**
 * A user with a data folder, a temporary folder and a working directory of their own. `launcher` runs each command.
 * `start` always makes a new process. In `npm test`, `cli` reuses one, unless the user has settings for Node itself.
 */
export function user(environment = {}, launcher = []) {
  const [home, tmp, cwd] = [tempFolder(), tempFolder(), tempFolder()];
  const env = {
    ...process.env,
    STEPWRIGHT_HOME: home,
    TMPDIR: tmp,
    NO_COLOR: '1',
    FORCE_COLOR: undefined,
    ...environment,
  };

  function start(args, { stdin = '', env: more = {} } = {}) {
    const [program, ...rest] = [...launcher, process.execPath, path.join(repository, 'dist/cli.js'), ...args];
    const child = spawn(program, rest, {
      cwd,
      env: { ...env, ...more },
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    child.stdin.on('error', () => undefined);
    if (stdin !== null) child.stdin.end(stdin);
    const done = once(child, 'close').then(([code, signal]) => resultOf({ ...output, code, signal }));
    return { child, output, done, runId: () => /^Run (\S+) of/m.exec(output.stderr)?.[1] };
  }

  const needsNewProcess = launcher.length > 0 || Object.keys(environment).some((name) => name.startsWith('NODE_'));
  const cli = (...args) => (inject('staysWarm') && !needsNewProcess ? runWarm({ args, env, cwd }) : start(args).done);
  return { home, tmp, cwd, start, cli };
}

function resultOf(ending) {
  return {
    ...ending,
    get json() {
      return JSON.parse(ending.stdout);
    },
  };
}

/** These outlive a test file, and exit with its worker. */
const idleProcesses = [];

async function runWarm(command) {
  const child =
    idleProcesses.pop() ??
    fork(path.join(import.meta.dirname, 'warm-cli.ts'), {
      execArgv: [],
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
  const { promise, resolve, reject } = Promise.withResolvers();
  const onExit = (code, signal) => reject(new Error(`The CLI crashed with ${signal ?? code}. Its error is above.`));
  let isRunning = true;
  onTestFinished(() => void (isRunning && child.off('exit', onExit).kill('SIGKILL')));
  child.once('exit', onExit).once('message', resolve).send(command);
  const ending = await promise;
  isRunning = false;
  idleProcesses.push(child.off('exit', onExit));
  return resultOf({ ...ending, signal: null });
}

export function workflowFolder(workflow) {
  return tempFolder(workflowFiles(workflow));
}
