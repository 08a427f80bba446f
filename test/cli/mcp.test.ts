import fs from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { claims, clerk, instructionsOnly } from '../authoring/claims.ts';
import { startPortal } from '../sites/portal/portal.ts';
import { tempFolder } from '../support/folders.ts';
import { model, settingsFor } from '../support/model.ts';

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
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: ['dist/cli.js', 'mcp', '--allow-host', portal.host],
      env,
    }),
  );
  onTestFinished(() => client.close());
  const raw = (name, input) => client.callTool({ name, arguments: input }, undefined, { timeout: 200_000 });
  const textOf = async (name, input) => (await raw(name, input)).content[0].text;
  const use = async (name, input) => JSON.parse(await textOf(name, input));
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
