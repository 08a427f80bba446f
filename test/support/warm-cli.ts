// A process that runs one command of the built CLI after another, so that the modules and the sandbox load only once.
import fs from 'node:fs';
import path from 'node:path';
import { Readable } from 'node:stream';
import { pathToFileURL } from 'node:url';

const program = path.resolve(import.meta.dirname, '../../dist/cli.js');
const main = new URL(/import\("(.*main-.*)"\)/.exec(fs.readFileSync(program, 'utf8'))[1], pathToFileURL(program));
const listeners = () =>
  [process, process.stdout, process.stderr].flatMap((emitter) =>
    ['exit', 'error', 'SIGHUP', 'SIGINT', 'SIGTERM'].flatMap((event) =>
      emitter.listeners(event).map((listener) => ({ emitter, event, listener })),
    ),
  );
const ownListeners = new Set(listeners().map(({ listener }) => listener));
let commands = 0;

process.on('message', async ({ args, env, cwd }) => {
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    process[name].write = (text, done) => ((output[name] += text), done?.(), true);
  Object.defineProperty(process, 'stdin', { value: Readable.from([]), configurable: true });
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.chdir(cwd);
  process.argv = [process.execPath, program, ...args];

  // A command is over when a process of its own would exit. One that leaves a timer or a socket open hangs here too.
  process.channel.unref();
  await import(`${main}?${commands++}`);
  await new Promise((resolve) => process.once('beforeExit', resolve));
  process.channel.ref();

  const code = process.exitCode ?? 0;
  for (const { emitter, event, listener } of listeners().filter(({ listener }) => !ownListeners.has(listener))) {
    emitter.off(event, listener);
    if (event === 'exit') listener(code);
  }
  process.exitCode = undefined;
  process.chdir(import.meta.dirname);
  process.send({ ...output, code });
});
