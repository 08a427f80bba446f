import fs from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { claims, clerk, instructionsOnly } from '../authoring/claims.ts';
import { startPortal } from '../sites/portal/portal.ts';
import { tempFolder } from '../support/folders.ts';
import { model, settingsFor } from '../support/model.ts';
import { site } from '../support/site.ts';

async function connect({ host }, env) {
  const client = new Client({ name: 'test', version: '1' });
  const args = ['dist/cli.js', 'mcp', '--allow-host', host];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
  onTestFinished(() => client.close());
  const raw = (name, input) => client.callTool({ name, arguments: input }, undefined, { timeout: 200_000 });
  const textOf = async (name, input) => (await raw(name, input)).content[0].text;
  return { client, raw, textOf, use: async (name, input) => JSON.parse(await textOf(name, input)) };
}

test("the SDK's client validates, runs, scripts, debugs and repairs a workflow", async () => {
  const portal = await startPortal({ delayMs: 0 });
  onTestFinished(portal.close);
  const dir = tempFolder({ 'workflow.yaml': instructionsOnly });
  const env = {
    ...process.env,
    ...portal.credentials,
    ...settingsFor(await model(clerk)),
    STEPWRIGHT_HOME: tempFolder(),
  };
  const { client, raw, textOf, use } = await connect(portal, env);
  const run = (claim, more = {}) => use('run', { dir, inputs: { portal: portal.url, claim }, wait: 150, ...more });

  expect((await client.listTools()).tools.find(({ name }) => name === 'run').annotations.readOnlyHint).toBe(false);
  expect(await use('validate', { dir })).toMatchObject({
    ok: true,
    modelUses: [{ node: 'sign_in' }, { node: 'file' }],
  });
  expect(await raw('run', { dir })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('"portal" is required') }],
  });
  const first = await run(claims.first);
  await run(claims.tooHigh);
  expect((await use('list_runs', {})).map(({ outcome }) => outcome)).toEqual(['rejected', 'filed']);
  expect((await use('get_events', { id: first.id, type: 'model.action' }))[0].tool).toBe('navigate');
  expect((await use('suggest', { dir })).map(({ state }) => state)).toEqual(['ready', 'ready']);
  for (const node of ['sign_in', 'file']) await use('script', { dir, node });

  // Two buttons now fit the sign-in script's name, and two fields the member's.
  portal.settings.layout = 'crowded';
  const { id, pausedAt } = await run(claims.odd, { debug: true });
  expect(pausedAt).toMatchObject({ node: 'sign_in', message: expect.stringContaining('strict mode violation') });
  expect(await textOf('snapshot', { id })).toMatch(/##PASSWORD##[^]*with a passkey/);
  expect(
    await textOf('snippet', { id, code: "console.log('Counting'); return page.getByRole('button').count()" }),
  ).toBe('Counting\n2');
  const file = `${dir}/shared/sign_in/script.js`;
  fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace("'Sign in' }", "'Sign in', exact: true }"));
  expect((await use('go_on', { id, retry: true, wait: 150 })).pausedAt.node).toBe('file');
  portal.settings.layout = 'usual';
  expect(await use('go_on', { id, retry: false, wait: 150 })).toMatchObject({ pausedAt: null, outcome: 'filed' });

  expect(await use('script', { dir, node: 'file', repair: true })).toMatchObject({
    written: false,
    diff: expect.stringContaining("'Member id', exact: true"),
  });
  expect((await raw('snippet', { id, code: '1' })).isError).toBe(true);
  expect(portal.received).toHaveLength(3);
});

test('an agent reads the manual, tries a page, saves its snippets, and resumes the run', async () => {
  const portal = await site({
    '/': '<form method=post action=/pay><input name=sum><input name=pin><button>Pay</button></form>',
    '/pay': '<p>R-1</p>',
  });
  const env = { ...process.env, STEPWRIGHT_HOME: tempFolder(), STEPWRIGHT_CREDENTIAL_PIN: 'secret-pin' };
  const { raw, textOf, use } = await connect(portal, env);
  const dir = `${tempFolder()}/pay`;

  expect(await textOf('get_manual', {})).toContain('scripts: Page scripts');
  expect(await textOf('get_manual', { page: 'workflows' })).toContain('### Routing');
  expect(await textOf('get_manual', { page: '../README' })).toContain('has no page');
  expect(await textOf('get_format', {})).toContain('"otherwise"');
  expect(await textOf('create_workflow', { dir, workflow: 'nodes: { a: { type: nap } }' })).toContain(
    'workflow.yaml:1',
  );
  const workflow = '---\nnodes:\n  pay: { script: pay.js, transitions: [{ to: read }] }\n  read: { script: read.js }\n';
  expect((await use('create_workflow', { dir, workflow })).problems).toHaveLength(2);
  expect(await textOf('create_workflow', { dir })).toContain('exists already');

  expect((await raw('open', { url: 'http://127.0.0.1:1/' })).isError).toBe(true);
  const { id, snapshot } = await use('open', { url: portal.url, inputs: { sum: '5' } });
  expect(snapshot).toContain('button "Pay"');
  for (const code of [
    "const field = page.locator('[name=sum]')\nawait field.fill(args.sum)\nreturn field.inputValue()",
    "page.click('#missing', { timeout: 1 })",
    "const field = page.locator('[name=pin]'); await field.fill('##PIN##') // the last field",
  ])
    await raw('snippet', { id, code });
  const [picture] = (await raw('screenshot', { id })).content;
  expect([picture.type, Buffer.from(picture.data, 'base64').toString('latin1', 1, 4)]).toEqual(['image', 'PNG']);
  await raw('snippet', { id, code: "page.click('button')" });
  expect((await use('save_script', { id, dir, node: 'pay' })).text).not.toContain('#missing');

  const failed = await use('run', { dir, inputs: { sum: '7' }, wait: 150 });
  expect([failed.error.node, (await raw('screenshot', { id: failed.id })).content[0].type]).toEqual(['read', 'image']);
  await raw('snippet', {
    id,
    code: `await page.goto('${portal.url}/pay'); return { output: await page.innerText('p') }`,
  });
  expect(await textOf('save_script', { id, dir, node: 'pay' })).toContain('exists already');
  await use('save_script', { id, dir, node: 'read' });
  expect(await textOf('resume', { id: failed.id })).toContain('choose a node');
  expect(await use('resume', { id: failed.id, from: 'read', latest: true, wait: 150 })).toMatchObject({
    ok: true,
    result: 'R-1',
  });
  const sent = portal.hits('/pay').filter(({ method }) => method === 'POST');
  expect(sent.map(({ body }) => String(body))).toEqual(['sum=5&pin=secret-pin', 'sum=7&pin=secret-pin']);
  await raw('close', { id });
  expect((await use('list_runs', {})).map(({ workflow }) => workflow)).toEqual(['pay']);
});
