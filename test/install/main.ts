// `npm run test-install`: installs the package in empty folders, from a tarball and from git, and uses it there.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { bootstrap, deploy } from '../cloud/offline/cdk.ts';
import { startCloud } from '../cloud/offline/cloud.ts';
import { offlineEnvironment, withoutAws } from '../cloud/offline/environment.ts';
import { startGateway } from '../cloud/offline/gateway.ts';
import { install, whatIsMissing } from '../cloud/offline/install.ts';
import { filesUnder, writeFiles } from '../support/folders.ts';
import { fromNpm } from '../support/programs.ts';
import { consumerFiles } from './consumer.ts';

const missing = whatIsMissing();
if (missing) throw new Error(`The offline cloud cannot start. ${missing}`);
install();
const node20 = fromNpm('node-20', { dependencies: { node: '20' }, allowScripts: { node: true } }).install();

const repository = path.resolve(import.meta.dirname, '../..');
const { devDependencies } = JSON.parse(fs.readFileSync(path.join(repository, 'package.json'), 'utf8'));
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'sw-install-'));
process.on('exit', () => fs.rmSync(scratch, { recursive: true, force: true }));

// Nothing of the checkout is on this path, so `node` is the machine's own.
const machinePath = process.env.PATH.split(path.delimiter).filter((folder) => !folder.includes('node_modules'));
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(STEPWRIGHT_(?!CHROMIUM)|npm_config_local_prefix)/.test(name),
);
const onMachineNode = { ...Object.fromEntries(inherited), PATH: machinePath.join(path.delimiter) };
const onNode24 = { ...onMachineNode, PATH: [path.dirname(process.execPath), ...machinePath].join(path.delimiter) };

/** Runs commands in `cwd`, and gives what they print. */
function shell(cwd, env) {
  return async (command, ...args) => {
    try {
      return (await promisify(execFile)(command, args, { cwd, env, maxBuffer: 1 << 26 })).stdout;
    } catch (error) {
      throw new Error(`${error.message}${error.stdout}`, { cause: error });
    }
  };
}

/** A new repository with the checkout's files as they are now, and so with nothing installed or built. */
async function copyOfCheckout(name) {
  const folder = path.join(scratch, name);
  const listed = await shell(repository, onNode24)(
    'git',
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  );
  for (const file of listed.split('\0').filter((file) => file && fs.existsSync(path.join(repository, file))))
    fs.cpSync(path.join(repository, file), path.join(folder, file));
  const run = shell(folder, onNode24);
  await run('git', 'init');
  await run('git', 'add', '--all');
  await run('git', '-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '--no-gpg-sign', '-m', 'All');
  return folder;
}

test('from "npm pack" in a new clone, on Node 24', async (context) => {
  const run = shell(await copyOfCheckout('to-pack'), onMachineNode);
  const [{ filename }] = JSON.parse(await run('npm', 'pack', '--json', '--pack-destination', scratch));
  await useInAProject(context, [path.join(scratch, filename)], onNode24);
});

test("from a git URL, on the machine's Node, with Node 24 as a dependency", async (context) => {
  const url = `git+${pathToFileURL(await copyOfCheckout('to-clone'))}`;
  await useInAProject(context, ['node@24', url], onMachineNode);
});

async function useInAProject(context, packages, env) {
  const project = fs.mkdtempSync(path.join(scratch, 'project-'));
  const run = shell(project, env);
  const add = (...names) => run('npm', 'install', '--no-audit', '--no-fund', ...names);
  const npx = (...args) => run('npm', 'exec', '--no', '--', ...args);
  await run('npm', 'init', '--yes');
  await add(...packages);

  await context.test('the package holds what is built, and no source, test or path of this machine', () => {
    const folder = path.join(project, 'node_modules/stepwright');
    const files = filesUnder(folder)
      .map((file) => path.relative(folder, file))
      .filter((file) => !file.startsWith('node_modules/'));
    const isWanted =
      /^(package\.json$|README\.md$|LICENSE$|(cli\/starter|schema|types)\/|docs\/[\w-]+\.md$|dist\/sandbox\/cmaps\/|dist\/.*\.(js|d\.ts|json|css|html|svg)$)/;
    assert.deepEqual(
      files.filter((file) => !isWanted.test(file)),
      [],
    );
    assert.deepEqual(
      files.filter((file) => /sw-install-|git-clone/.test(fs.readFileSync(path.join(folder, file), 'utf8'))),
      [],
    );
    assert.ok(files.includes('dist/console/index.html'));
  });

  await context.test('init and run work', async () => {
    await npx('stepwright', 'init', 'hello');
    assert.deepEqual(JSON.parse(await npx('stepwright', 'run', 'hello', '--input', 'name=Ada')), {
      greeting: 'Hello, Ada!',
    });
  });

  await add(...['aws-cdk-lib', 'constructs', 'typescript'].map((name) => `${name}@${devDependencies[name]}`));
  writeFiles(project, consumerFiles);

  await context.test("the client, the construct and the starter's scripts have their types", async () => {
    await npx('tsc', '--project', 'right.json');
    await npx('tsc', '--project', 'hello/jsconfig.json');
    await assert.rejects(npx('tsc', '--project', 'wrong.json'), ({ message }) => {
      assert.deepEqual(message.match(/TS\d+/g), ['TS2345', 'TS2551', 'TS2322', 'TS2551']);
      return true;
    });
  });

  await context.test('a saved test passes, and so does a test in node:test', async () => {
    await npx('stepwright', 'run', 'hello', '--input', 'name=Ada', '--save-test', 'ada');
    assert.match(await npx('stepwright', 'test', 'hello'), /1 passed/);
    const outsideThisTest = shell(project, { ...onNode24, NODE_TEST_CONTEXT: undefined });
    assert.match(await outsideThisTest('node', '--test', 'hello.test.mts'), /pass 1/);
  });

  await context.test('on Node 20, the CLI and the construct say what they need', async () => {
    for (const file of ['node_modules/.bin/stepwright', 'app.cjs'])
      await assert.rejects(run(path.join(node20, 'node_modules/.bin/node'), file), /needs Node 24, and this is v20/);
  });

  await context.test('a CDK app deploys, and the client completes a browser run in its stack', async (step) => {
    const cloud = await startCloud();
    step.after(cloud.stop);
    await bootstrap(cloud);
    await deploy(cloud, {}, project);
    const gateway = await startGateway(cloud, 'Installed_api');
    step.after(gateway.close);
    const inTheCloud = shell(project, { ...withoutAws(onNode24), ...offlineEnvironment(cloud.url) });
    const key = await inTheCloud('node_modules/.bin/stepwright', 'key', 'create', '--stack', 'Installed');
    assert.deepEqual(JSON.parse(await inTheCloud('node', 'call.mts', gateway.url, key.trim())), {
      greeting: 'Hello, Grace!',
    });
    assert.deepEqual(cloud.denied, []);
  });
}
