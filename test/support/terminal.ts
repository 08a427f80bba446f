import { spawn } from '@lydell/node-pty';
import { onTestFinished } from 'vitest';
import { repository } from './cli.ts';
import { tempFolder } from './folders.ts';

/** Starts the built CLI on a pseudo-terminal. `shown` is all that the terminal has shown so far. */
export function startOnATerminal(args, environment = {}) {
  const env = { ...process.env, STEPWRIGHT_HOME: tempFolder(), ...environment };
  const child = spawn(process.execPath, [`${repository}/dist/cli.js`, ...args], { env });
  onTestFinished(() => child.kill('SIGKILL'));
  const terminal = {
    shown: '',
    type: (text) => child.write(text),
    onShown: (listener) => child.onData(listener),
    exitCode: new Promise((resolve) => child.onExit(({ exitCode, signal }) => resolve(signal ? null : exitCode))),
  };
  child.onData((text) => (terminal.shown += text));
  return terminal;
}
