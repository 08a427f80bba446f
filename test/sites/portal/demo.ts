// `npm start [-- EXAMPLE] [FLAGS]`: runs an example on the demo portal, through the CLI.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { startPortal } from './portal.ts';

const given = process.argv.slice(2);
const example = given[0]?.startsWith('-') === false ? given.shift() : 'file-claims';
const filesClaims = example === 'file-claims';

const portal = await startPortal({ layout: process.env.PORTAL_LAYOUT });
const args = [
  ...['run', `workflows/${example}`, ...(filesClaims ? ['--inputs', 'workflows/file-claims/claims.yaml'] : [])],
  ...['--input', `portal=${portal.url}`, '--allow-host', portal.host, ...given],
];
console.error(`The demo portal is at ${portal.url}\n$ stepwright ${args.join(' ')}\n`);

const cli = spawn(process.execPath, ['dist/cli.js', ...args], {
  stdio: 'inherit',
  env: { ...process.env, ...portal.credentials },
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => cli.kill(signal));
const [exitCode] = await once(cli, 'exit');

if (filesClaims)
  console.error(
    `\nThe portal received: ${portal.received.map(({ id, status }) => `${id} (${status})`).join(', ') || 'nothing'}`,
  );
await portal.close();
process.exitCode = exitCode ?? 1;
