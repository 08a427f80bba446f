// `npm run fixture`: keeps what this release stores, in a data folder and in a stack, for later releases to open.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Stack } from '../../shared/runtime/aws/stack.ts';
import { packageFile, packageVersion } from '../../shared/core/package-files.ts';
import { bootstrap, deploy } from '../cloud/offline/cdk.ts';
import { startCloud } from '../cloud/offline/cloud.ts';
import { offlineEnvironment, withoutAws } from '../cloud/offline/environment.ts';
import { install, whatIsMissing } from '../cloud/offline/install.ts';
import { listen } from '../sites/server.ts';
import { filesUnder, writeFiles } from '../support/folders.ts';
import { workflowFiles } from '../support/workflows.ts';
import { releases } from './fixture.ts';
import { ledger } from './ledger.ts';
import { dumpStack } from './stack-data.ts';
import { use } from './use.ts';

function giveUp(message) {
  console.error(message);
  process.exit(1);
}

const target = path.join(releases, packageVersion());
if (fs.existsSync(target))
  giveUp(`${target} exists. Raise the version or, if this one is not released yet, delete that folder.`);
const missing = whatIsMissing();
if (missing) giveUp(`The offline cloud cannot start. ${missing}`);
install();

// A local run remembers its workflow's folder, so that has a name that tells nothing of this machine.
const cwd = fs.mkdtempSync('/tmp/stepwright-fixture-');
process.on('exit', () => fs.rmSync(cwd, { recursive: true, force: true }));
const draft = path.join(cwd, 'draft');
writeFiles(path.join(cwd, 'ledger'), workflowFiles(ledger));
const write = (name, value) => writeFiles(draft, { [name]: `${JSON.stringify(value)}\n` });
const startSite = () =>
  listen((_request, response) => response.setHeader('content-type', 'text/html').end('<title>Ledger</title>'));

const cloud = await startCloud();
const inherited = Object.entries(withoutAws(process.env)).filter(([name]) => !/^STEPWRIGHT_(?!CHROMIUM)/.test(name));
process.env = { ...Object.fromEntries(inherited), ...offlineEnvironment(cloud.url) };

async function useADataFolder() {
  const home = path.join(cwd, 'data');
  // Made here, so that Stepwright does not tell git to ignore it.
  fs.mkdirSync(home);
  const site = await startSite();
  // Unlike a flag, the variable is not remembered, so no later run can reach this port.
  const env = { ...process.env, STEPWRIGHT_HOME: home, STEPWRIGHT_ALLOW_HOSTS: site.host };
  function keep() {
    const database = new DatabaseSync(path.join(home, 'records.db'));
    database.exec('VACUUM');
    database.close();
    fs.cpSync(home, path.join(draft, 'data'), { recursive: true });
  }
  write('data.expected.json', await use({ cwd, env, flags: [], site, keep }));
}

async function useAStack() {
  const stack = `Release-${packageVersion().replace(/\W/g, '-')}`;
  const site = await startSite();
  await bootstrap(cloud);
  await deploy(cloud, { stack, workflows: path.join(cwd, 'ledger'), allowHosts: site.host });
  const { deployment } = await Stack.open(stack);
  // The functions go on for a moment after a command has returned.
  async function keep(earlier) {
    const dump = await dumpStack(deployment);
    if (isDeepStrictEqual(dump, earlier) && !dump.items.some(({ holder }) => holder)) return write('stack.json', dump);
    await sleep(3000);
    await keep(dump);
  }
  write('stack.expected.json', await use({ cwd, env: process.env, flags: ['--stack', stack], site, keep }));
}

console.error('Using a data folder…');
await useADataFolder();
console.error('Deploying to the offline cloud, and using the stack…');
await useAStack();

for (const name of [packageFile('.'), `${os.homedir()}/`, cloud.folder, os.hostname()]) {
  const pattern = new RegExp(`(?<![\\w+/])${RegExp.escape(name)}${name.endsWith('/') ? '' : '\\b'}`);
  const telling = filesUnder(draft).find((file) => pattern.test(fs.readFileSync(file, 'latin1')));
  if (telling)
    giveUp(`${path.relative(draft, telling)} holds "${name}", which belongs to this machine. Nothing was kept.`);
}
fs.cpSync(draft, target, { recursive: true });
console.error(`Made ${target}.`);
cloud.stop();
