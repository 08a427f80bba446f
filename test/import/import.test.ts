import fs from 'node:fs';
import { expect, test } from 'vitest';
import { importFile } from '../../shared/import/import.ts';
import { buildScripts } from '../../shared/workflow/bundle/build-scripts.ts';
import { user } from '../support/cli.ts';
import { runWorkflow } from '../support/engine.ts';
import { filesUnder, tempFolder } from '../support/folders.ts';
import { site } from '../support/site.ts';
import { bundleOf } from '../support/workflows.ts';
import { project, signIns } from './samples.ts';

const signInForm = `<form method=post action=/home><label>User <input name=user></label>
  <label>Password <input name=password type=password></label><button>Sign in</button></form>`;
const home = `<form method=post action=/claims enctype=multipart/form-data><label>Id <input name=id></label>
  <label>Text <textarea name=text></textarea></label><label>File <input name=file type=file></label><button>Send</button></form>
  <a href=/withdraw onclick="return confirm('Sure?')">Withdraw</a>`;

async function setUp(files) {
  const portal = await site({
    '/': ({ headers }) => (headers.cookie ? 'You are signed in already.' : signInForm),
    '/home': (_request, response) => response.setHeader('set-cookie', 'session=1') && home,
    '/claims': '<p>R-1</p>',
  });
  const written = Object.entries(files).map(([name, text]) => [name, text.replaceAll('SITE', portal.url)]);
  return { portal, folder: tempFolder(Object.fromEntries(written)) };
}

const importOf = (code, title) =>
  importFile(
    `${tempFolder({ 'a.spec.js': `import { test } from '@playwright/test';\n${code}`, 'ids.js': 'export const id = Date.now();' })}/a.spec.js`,
    title,
  );

test('a project is imported, says what it left out, and does on the site what its tests did', async () => {
  const { portal, folder } = await setUp(project);
  const { cli, cwd } = user({ STEPWRIGHT_CREDENTIAL_PORTAL_PASSWORD: 'correct-horse' });
  const { code, stdout } = await cli('import', `${folder}/tests/claims.spec.ts`, 'claims');
  expect([code, stdout]).toEqual([
    0,
    expect.stringContaining(
      'before_each → fill_in → send → read_confirm → start_afresh → before_each_2 → withdraw_check',
    ),
  ]);
  expect([...stdout.matchAll(/ts:(\d+): /g)].map(([, line]) => Number(line))).toEqual([2, 19, 37, 44, 48]);
  expect(stdout).toMatch(/_PORTAL_PASSWORD=…\n {2}stepwright run claims --input CLAIM_ID=…\n/);
  expect(fs.readFileSync(`${cwd}/claims/shared/fill_in/script.ts`, 'utf8')).toContain(
    "  // The id comes from outside.\n  await page.getByLabel('Id').fill(args.CLAIM_ID); // required\n",
  );

  const { json: run } = await cli('run', 'claims', '--input', 'CLAIM_ID=007', '--allow-host', portal.host, '--json');
  expect(run).toMatchObject({ error: null, ok: true, files: [{ path: 'R-1.png' }] });
  expect(portal.hits('/home').map(({ body }) => String(body))).toEqual(
    Array(2).fill('user=ada&password=correct-horse'),
  );
  const [{ body, headers }] = portal.hits('/claims');
  expect([String(body), headers['accept-language']]).toEqual([
    expect.stringMatching(/007[^]*Zoë\r\n {2}second line[^]*Grüße/),
    'de-DE',
  ]);
  expect([portal.hits('/confirm')[0].url.search, portal.hits('/withdraw').length]).toEqual(['?receipt=R-1', 1]);

  const before = filesUnder(cwd);
  const again = await cli('import', `${folder}/tests/claims.spec.ts`, 'claims', '--test', 'asks first');
  expect([again.code, again.stderr, filesUnder(cwd)]).toEqual([2, expect.stringContaining('exists already'), before]);
});

test.each(Object.entries(signIns))('code for %s runs', async (_form, sample) => {
  const { portal, folder } = await setUp(sample);
  const { files, notes } = importFile(`${folder}/${Object.keys(sample)[0]}`);
  const bundle = bundleOf(Object.fromEntries(files));
  buildScripts(bundle);
  const { error, ok } = await runWorkflow({ files: Object.fromEntries(bundle.files) }, { site: portal });
  expect([error, ok, portal.hits('/home').map(({ body }) => String(body))]).toEqual([
    null,
    true,
    ['user=ada&password=hunter22'],
  ]);
  expect(notes.map(({ message }) => message).join()).toContain('seems to be a password');
});

test.each([
  ['a constant', 'const a = { n: 1 };', '', 'a.n', 'a.n', 2],
  ['a variable of the same name', '', '', '{ const a = 1; }', '{ const a = 2; }', 2],
  ['a variable of the test', '', 'let a;', 'a = 1', 'a', 1],
  ['a value that is made once', 'const a = Date.now(); const get = () => a;', '', 'get()', 'get()', 1],
  ["a module's own value", "import { id } from './ids';", '', 'id', 'id', 1],
  ['a list that grows', 'const a = [];', '', 'a.push(1)', 'a[0]', 1],
  ['a route', '', '', 'await page.route("**", () => {})', '1', 1],
  ['an early return', '', 'if (Math.random()) return;', '1', '2', 1],
])('two steps with %s', (_what, outside, inside, first, second, count) => {
  const steps = [first, second].map((code) => `await test.step('A', async () => { ${code} });`).join('\n');
  expect(importOf(`${outside}\ntest('t', async ({ page }) => { ${inside}\n${steps} });`).nodes).toHaveLength(count);
});

test('a secret is never written, and what cannot be imported is named', () => {
  const { files, credentials, inputs, notes } = importOf(`test('t', async ({ page }) => {
    await page.fill('a', process.env['apiToken'] || 'the-default');
    if (process.env.CI) await page.pause();
    await fetch(process.cwd());
    await page.evaluate(() => fetch('/'));
  });
  for (const n of [1]) test(\`row \${n}\`, () => {});`);
  expect([credentials, [...inputs]]).toEqual([['API_TOKEN'], [['CI', { isRequired: false }]]]);
  expect([...files.values()].join()).not.toContain('the-default');
  expect(notes.map(({ line }) => line)).toEqual([3, 4, 5, 5, 8]);
  expect(() => importOf('from playwright import sync_api')).toThrow(/not valid JavaScript.*\(2:/);
  expect(() => importOf("test.skip('t', () => {});")).toThrow(/nothing to import[^]*marked as skip/);
  expect(() => importOf("test('claims', () => {});", 'claim')).toThrow('"claims"');
  expect(() => importOf("test('t', ({ shop }) => shop.open());")).toThrow('the fixture "shop"');
});
