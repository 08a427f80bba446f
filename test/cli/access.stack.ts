import { randomUUID } from 'node:crypto';
import os from 'node:os';
import { Client } from 'stepwright/client';
import { expect, inject, test } from 'vitest';
import { user } from '../support/cli.ts';

test("a stack's keys are made from the command line, and its log has what the commands did", async () => {
  const { name, apiUrl: url } = inject('sharedStack');
  const { cli: local } = user();
  const cli = (...args) => local(...args, '--stack', name, '--json');
  const me = { kind: 'cli', name: os.userInfo().username };

  const made = await cli(
    'key',
    'create',
    randomUUID(),
    '--role',
    'viewer',
    '--workflow',
    'asking',
    '--workflow',
    'gone',
  );
  expect(made.stderr).toContain('The stack has no workflow "gone" yet.');
  const viewer = new Client({ url, key: made.json.key });
  const { id } = (await cli('run', 'asking', '--input', 'item=pens')).json;
  expect(await viewer.get(id)).toMatchObject({ status: 'waiting', startedBy: me });
  await expect(viewer.answer(id, 1)).rejects.toMatchObject({ status: 403 });

  await cli('cancel', id);
  await cli('resume', id, '--from', 'ask');
  await cli('answer', id, '2');
  await cli('delete', id);
  const entries = (await cli('audit', '--run', id)).json;
  expect(entries.reverse()).toMatchObject(
    ['cancel', 'resume', 'answer', 'delete'].map((action) => ({ action, by: me })),
  );
});
