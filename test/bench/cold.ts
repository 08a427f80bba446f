// A new runner, from the start of its process to its first request for a page, beside a handler that does nothing else.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { jsonReply } from '../cloud/offline/calls.ts';
import { Worker } from '../cloud/offline/worker.ts';
import { listen } from '../sites/server.ts';
import { plainLaunchOptions } from './processes.ts';
import { compare, scratchFolder } from './report.ts';
import { deployed } from './stack.ts';

let visited;
const site = await listen((_request, response) => {
  visited.resolve(performance.now());
  response.setHeader('content-type', 'text/html').end('<h1>Welcome</h1>');
});
const open = { run: async (page) => void (await page.goto(dictionary.site)) };
const { cloud, start, completion } = await deployed({ first: { nodes: { open } } }, site);
const { functions } = await cloud.deployed();
const runner = functions.find(({ FunctionName }) => FunctionName === 'Bench_runner');

const Folder = scratchFolder();
fs.symlinkSync(path.resolve('node_modules'), `${Folder}/node_modules`);
fs.copyFileSync(`${import.meta.dirname}/bare-handler.ts`, `${Folder}/index.mjs`);
// The package unpacks the libraries that Lambda lacks when it sees this.
const bare = { ...runner, Folder, Environment: { Variables: { AWS_EXECUTION_ENV: 'AWS_Lambda_nodejs24.x' } } };
const { args } = await plainLaunchOptions();

async function msToThePage(config, event) {
  visited = Promise.withResolvers();
  const [worker, startedAt] = [new Worker(config), performance.now()];
  await worker.start({ ...cloud, isCold: true });
  const { failed, payload } = await worker.invoke(event, 900_000);
  worker.kill();
  if (failed) throw new Error(payload.errorMessage);
  fs.rmSync(worker.tmp, { recursive: true, maxRetries: 5 });
  return (await visited.promise) - startedAt;
}

async function stepwright() {
  // The message is kept from the queue, whose runner would not be cold.
  const woken = Promise.withResolvers();
  const undo = cloud.intercept((call, pass) => {
    if (call.action !== 'SendMessage') return pass();
    woken.resolve(call.input.MessageBody);
    return jsonReply({ MD5OfMessageBody: createHash('md5').update(call.input.MessageBody).digest('hex') });
  });
  const store = await start('first');
  const ms = await msToThePage(runner, { Records: [{ body: await woken.promise }] });
  undo();
  await completion(store);
  return ms;
}

const sides = { stepwright, bare: () => msToThePage(bare, { args, site: site.url }) };
await compare('A cold runner, to its first page', 'A bare handler with the same Chromium', sides, { atMost: 1.15 });
cloud.stop();
await site.close();
