// `npm start -- take-over`: serves the console, and starts runs that need the person who is reading.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startServing } from '../../console/page.ts';
import { startPortal } from './portal.ts';

// The repair changes the workflow, so a copy is served.
const scratch = fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'stepwright-demo-'));
const folder = path.join(scratch.path, 'take-over');
fs.cpSync('workflows/take-over', folder, { recursive: true });
const portal = await startPortal({ hasPuzzle: true });
const { url, key, client, stop } = await startServing(folder, {
  ...portal.credentials,
  STEPWRIGHT_HOME: path.join(scratch.path, 'home'),
  STEPWRIGHT_API_KEY: `demo-${crypto.randomUUID()}`,
});

let ending;
function end(exitCode) {
  return (ending ??= Promise.all([stop(), portal.close()]).then(() => {
    scratch.remove();
    process.exit(exitCode);
  }));
}
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => end(130));

async function runWith(task) {
  let run = await client.start('take-over', { inputs: { portal: portal.url } });
  console.log(`\n${task}\n  ${url}/#/runs/${run.id}`);
  while (run.ok === null) run = await sleep(500).then(() => client.get(run.id));
  const byPerson = run.steps.filter((step) => step.byPerson).map(({ node }) => node);
  console.log(`  The run ${run.status}: ${run.steps.map(({ node }) => node).join(' → ')}`);
  if (!run.ok) throw new Error('The demo ends here, because the run did not complete.');
  return byPerson;
}

try {
  console.log(`Open each address in your browser, and sign in with this key: ${key}`);
  await runWith('1. The portal shows a puzzle. Press "Take the page", solve it, and press "Done, continue".');

  portal.settings.layout = 'crowded';
  await runWith(
    '2. The portal has changed, and the script fails. Take the page, click "Sign in", and say that you did.',
  );

  const script = () => fs.readFileSync(path.join(folder, 'shared/sign_in/sign-in.js'), 'utf8');
  const broken = script();
  console.log('\n3. Press "Propose a repair", and then "Apply the repair".');
  console.log(`  ${url}/#/workflows/take-over/nodes/sign_in?show=repair`);
  while (script() === broken) await sleep(500);

  const byPerson = await runWith('4. The repaired script runs on the changed portal.');
  console.log(byPerson.length === 0 ? '  It needed nobody.' : `  It needed a person at ${byPerson.join(', ')}.`);
  await end(0);
} catch (error) {
  if (!ending) console.error(error.message);
  await end(1);
}
