import { createRequire } from 'node:module';
import os from 'node:os';
import { mkdtempSync, rmSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openHome } from '../../shared/runtime/local/home.ts';
import { launchForThisFile } from '../support/chromium.ts';
import { valueOf } from '../support/engine.ts';
import { tempFolder } from '../support/folders.ts';
import { serve } from '../support/site.ts';
import { browserCases } from './parity/browser-cases.ts';
import { nodeCases } from './parity/node-cases.ts';
import { paritySite } from './parity/site.ts';
import { webCases } from './parity/web-cases.ts';

let site, closed, plain, scratch;

beforeAll(async () => {
  [site, closed] = [await paritySite(), await serve()];
  await closed.close();
  scratch = mkdtempSync(`${os.tmpdir()}/sw-test-`);
  using home = await openHome({ ...process.env, STEPWRIGHT_HOME: scratch });
  plain = await launchForThisFile(home.browser);
});

afterAll(async () => {
  await site.close();
  rmSync(scratch, { recursive: true });
});

const scriptOf = (run) => `async ({ page, args }) => {
  const failure = (promise) => promise.then(
    () => { throw new Error('The call was expected to fail.'); },
    (error) => [error.name, error.message.split('\\n')[0]],
  );
  const code = (work) => { try { work(); return 'no error'; } catch (error) { return error.code ?? error.name; } };
  await page.goto(args.site);
  return JSON.stringify(await (${run})({ page, ...args, fs: require('fs'), failure, code }));
}`;

test.each(Object.entries({ ...browserCases, ...nodeCases, ...webCases }))('%s', async (_name, run) => {
  await using context = await plain.newContext();
  const inNode = new Function('require', `return ${scriptOf(run)}`)(createRequire(import.meta.url));
  const expected = await inNode({
    page: await context.newPage(),
    args: { site: site.url, closed: closed.url, folder: tempFolder() },
  });

  const actual = await valueOf(scriptOf(run), {
    site,
    inputs: { closed: closed.url, folder: '/home/agent/workspace' },
    allow: [closed.host, site.host.replace('127.0.0.1', 'localhost')],
    resolve: async () => [{ address: '127.0.0.1', family: 4 }],
  });
  // Plain Playwright colours its call logs for a terminal. A run's record holds plain text.
  const colourless = (_key, value) => (typeof value === 'string' ? stripVTControlCharacters(value) : value);
  expect(JSON.parse(actual)).toEqual(JSON.parse(expected, colourless));
});
