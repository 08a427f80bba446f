import fs from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { expect, onTestFinished, test } from 'vitest';
import { addTestTool } from '../../cli/mcp/test-tool.ts';
import { testNamesIn } from '../../shared/testing/saved/folder.ts';
import { expectOnlyTheRightFieldToPass, mutations } from './mutations.ts';

test('every example has a saved test, and a mutation for the soak to try', () => {
  const examples = fs.readdirSync('workflows').sort();
  expect(examples.filter((name) => testNamesIn(`workflows/${name}`).length === 0)).toEqual([]);
  expect(Object.keys(mutations)).toEqual(examples);
});

test.for(['open-balance', 'signed-calls'])(
  'the saved test of %s fails after a wrong edit',
  expectOnlyTheRightFieldToPass,
);

test('a coding agent runs the saved tests', async () => {
  const [server, client] = [
    new McpServer({ name: 'server', version: '1' }),
    new Client({ name: 'test', version: '1' }),
  ];
  addTestTool(server);
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  onTestFinished(() => client.close());
  const run = async (names) => {
    const call = { name: 'run_tests', arguments: { dir: 'workflows/open-balance', names } };
    return (await client.callTool(call, undefined, { timeout: 200_000 })).content[0].text;
  };
  expect(JSON.parse(await run(['demo']))).toMatchObject({ ok: true, tests: [{ name: 'demo', status: 'passed' }] });
  expect(await run(['dmeo'])).toContain('has no test "dmeo"');
});
