// `npm start`: files the example's claims on the demo portal, through the CLI.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { startPortal } from './portal.ts';

const portal = await startPortal();
const args = [
  ...['run', 'workflows/file-claims', '--inputs', 'workflows/file-claims/claims.yaml'],
  ...['--input', `portal=${portal.url}`, '--allow-host', portal.host, ...process.argv.slice(2)],
];
console.error(`The demo portal is at ${portal.url}\n$ stepwright ${args.join(' ')}\n`);

const cli = spawn(process.execPath, ['dist/cli.js', ...args], {
  stdio: 'inherit',
  env: { ...process.env, ...portal.credentials },
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => cli.kill(signal));
const [exitCode] = await once(cli, 'exit');

console.error(
  `\nThe portal received: ${portal.received.map(({ id, status }) => `${id} (${status})`).join(', ') || 'nothing'}`,
);
await portal.close();
process.exitCode = exitCode ?? 1;
