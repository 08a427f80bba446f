// Starts programs from Debian's packages on loopback, each with its own folder, for the current test.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { onTestFinished, vi } from 'vitest';

const install =
  'sudo apt-get install --no-install-recommends chromium nginx-light dokuwiki php-cli redmine redmine-sqlite ruby-webrick';

export function installed(file) {
  if (!fs.existsSync(file)) throw new Error(`${file} is missing. On Debian 12, run: ${install}`);
  return file;
}

export async function freePort() {
  await using server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return server.address().port;
}

/** Resolves when the program listens on `port`. */
export async function startDaemon(command, args, { port, cwd = undefined, env = {} }) {
  const child = spawn(installed(command), args, { cwd, env: { PATH: process.env.PATH, ...env }, detached: true });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (text) => (output = (output + text).slice(-4000)));
  onTestFinished(() => void (child.exitCode ?? process.kill(-child.pid, 'SIGKILL')));
  const isListening = () => {
    const socket = net.connect(port, '127.0.0.1');
    return once(socket, 'connect').then(() => socket.destroy());
  };
  await vi.waitFor(() => child.exitCode ?? isListening(), { timeout: 600_000, interval: 200 });
  if (child.exitCode !== null) throw new Error(`${command} ended with ${child.exitCode}:\n${output}`);
}
