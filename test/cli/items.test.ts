import fs from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { user, workflowFolder } from '../support/cli.ts';
import { tempFolder } from '../support/folders.ts';
import { rowsFile, rowsSite, sendingRows } from '../support/rows.ts';
import { startOnATerminal } from '../support/terminal.ts';

async function prepare(ids) {
  const site = await rowsSite();
  const dir = workflowFolder(sendingRows);
  const file = `${tempFolder({ 'rows.csv': rowsFile(ids) })}/rows.csv`;
  const run = ['run', dir, '--upload', file, '--input', `site=${site.url}`, '--allow-host', '127.0.0.1'];
  return { site, dir, file, run };
}

test('a run names the rows that went wrong, which are then settled, and retried with a mended script', async () => {
  const { site, dir, run } = await prepare(['fine', 'down', 'lost-1', 'bad', 'lost-2']);
  const { cli } = user();
  const { code, stderr, json } = await cli(...run, '--json');
  const { id } = json;
  expect(code).toBe(1);
  for (const line of [
    '✗ Line 4 (down) failed: The form is down.',
    '? Line 5 (lost-1) unknown: There was no receipt.',
    '✗ Line 6 (bad) rejected',
    '5 items: 1 done, 1 rejected, 1 failed, 2 unknown\nResults: downloads/results.csv',
    `stepwright retry ${id}`,
  ])
    expect(stderr).toContain(line);
  expect(stderr).not.toMatch(/success|✓ send|░/);
  expect((await cli('runs', '--ok', 'false')).json).toMatchObject([{ id, items: { unknown: 2 } }]);
  expect((await cli('items', id, '--status', 'unknown')).json.map(({ line }) => line)).toEqual([5, 7]);
  expect((await cli('items', id, '--status', 'pending')).json).toEqual([]);
  expect((await cli('items', id, '--line', '3')).json.steps).toHaveLength(2);

  expect(await cli('settle', id, '--line', '2', 'done')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no item on line 2'),
  });
  expect((await cli('once', 'done', dir, 'lost-1')).code).toBe(0);
  expect((await cli('settle', id, '--line', '7', 'free', '--json')).json.status).toBe('failed');

  site.mend();
  const script = `${dir}/src/scripts/send.js`;
  fs.writeFileSync(script, fs.readFileSync(script, 'utf8').replace('R-', 'Mended-'));
  const retry = await cli('retry', id, '--json');
  expect([retry.code, retry.json.retryOf]).toEqual([0, id]);
  expect((await cli('items', retry.json.id)).json).toMatchObject([
    { line: 4, result: { receipt: 'Mended-down' } },
    { line: 7, status: 'done' },
  ]);
  expect(site.sent()).toEqual(['fine', 'lost-1', 'lost-2', 'down', 'lost-2']);
});

test('a terminal gets a bar and a table, and a cell cannot control it', async () => {
  const { run } = await prepare(['fine', 'down\u001b]0;owned\u0007', 'last']);
  const environment = { STEPWRIGHT_HOME: tempFolder(), TERM: 'xterm' };
  const running = startOnATerminal(run, environment);
  expect(await running.exitCode).toBe(1);
  expect(running.shown).toMatch(/█+░+ 2\/3, \d+ \w+ left: 1 done, 1 failed/);
  const listing = startOnATerminal(['items', /Run (\S+) of/.exec(running.shown)[1]], environment);
  await expect.poll(() => listing.shown).toMatch(/5 +done +1 +last +receipt: R-last/);
  expect(listing.shown).toContain('down\\u001b]0;owned');
  expect(running.shown + listing.shown).not.toContain('\u001b]0');
});

test('an MCP client lists, settles and retries items', async () => {
  const { site, dir, file } = await prepare(['lost']);
  const client = new Client({ name: 'test', version: '1' });
  const args = ['dist/cli.js', 'mcp', '--allow-host', '127.0.0.1'];
  const env = { ...process.env, STEPWRIGHT_HOME: tempFolder() };
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
  onTestFinished(() => client.close());
  const use = async (name, input) =>
    JSON.parse((await client.callTool({ name, arguments: input }, undefined, { timeout: 200_000 })).content[0].text);

  const { id } = await use('run', { dir, inputs: { site: site.url }, uploads: [file], wait: 150 });
  const [{ index }] = await use('list_items', { id, status: 'unknown' });
  expect((await use('get_item', { id, index })).steps).toHaveLength(2);
  await use('settle_item', { id, index, as: 'free' });
  site.mend();
  expect(await use('retry', { id, wait: 150 })).toMatchObject({ ok: true, retryOf: id });
});
