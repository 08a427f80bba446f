import fs from 'node:fs';
import { expect, test } from 'vitest';
import { runWorkflow, valueOf } from '../support/engine.ts';
import { tempFolder } from '../support/folders.ts';
import { to } from '../support/workflows.ts';

test('each folder keeps writes for as long as it should', async () => {
  const writes = async () => {
    const fs = require('fs');
    for (const folder of ['shared', 'workspace', 'downloads']) fs.writeFileSync(`${folder}/note.txt`, folder);
    fs.mkdirSync('workspace/sub');
    fs.writeFileSync('workspace/sub/old.txt', 'moved');
    fs.rmSync('shared/data.txt');
    return { during: fs.readdirSync('shared') };
  };
  const changes = async () => require('fs').renameSync('workspace/sub', 'workspace/new');
  const reads = async () => ({
    after: require('fs')
      .readdirSync('.', { recursive: true })
      .filter((name) => name.endsWith('.txt'))
      .sort(),
  });
  const nodes = {
    a: { run: writes, transitions: to('b') },
    b: { run: changes, transitions: to('c') },
    c: { run: reads },
  };
  const record = await runWorkflow(
    { nodes, files: { 'shared/data.txt': 'Data' } },
    { uploads: { 'given.txt': 'Given' } },
  );
  expect(record.variables).toEqual({
    during: ['a', 'b', 'c', 'note.txt'],
    after: [
      'downloads/note.txt',
      'shared/data.txt',
      'uploads/given.txt',
      'workspace/new/old.txt',
      'workspace/note.txt',
    ],
  });
  expect(record.files).toEqual([{ path: 'note.txt', size: 9 }]);
  expect(await record.store.folder('workspace').everything()).toEqual(new Map());
});

test('nothing outside the folders exists, and uploads/ is read-only', async () => {
  const canary = `${tempFolder({ canary: 'CANARY' })}/canary`;
  const run = async ({ page, args: { canary } }) => {
    const fs = require('fs/promises');
    const outside = [canary, `workspace/../../..${canary}`, '/home/agent/workspace2', '/home', 'loose.txt'];
    const attempts = [
      ...outside.flatMap((path) => [fs.readFile(path), fs.writeFile(path, 'x')]),
      page.screenshot({ path: `${canary}.png` }),
      page.addScriptTag({ path: canary }),
      fs.writeFile('uploads/given.txt', 'x'),
      fs.mkdir('uploads/sub'),
      fs.rename('uploads/given.txt', 'workspace/taken.txt'),
      fs.rm('uploads/given.txt'),
    ];
    return Promise.all(
      attempts.map((attempt) =>
        attempt.then(
          () => 'done',
          (error) => error.code,
        ),
      ),
    );
  };
  expect(await valueOf(run, { inputs: { canary }, uploads: { 'given.txt': '' } })).toEqual([
    ...Array(12).fill('ENOENT'),
    ...Array(4).fill('EROFS'),
  ]);
  expect(fs.readFileSync(canary, 'utf8')).toBe('CANARY');
});

test('an upload as Windows and macOS save it reads like a clean one', async () => {
  const uploads = { ['März.json'.normalize('NFD')]: '\uFEFF{ "name": "Zoë" }\r\n' };
  const run = async () => [
    JSON.parse(require('fs').readFileSync('uploads/März.json', 'utf-8')),
    require('fs').readFileSync('uploads/März.json')[0],
  ];
  expect(await valueOf(run, { uploads })).toEqual([{ name: 'Zoë' }, 0xef]);
});

test('a script that fills a folder gets ENOSPC, and can free space', async () => {
  const run = async () => {
    const fs = require('fs');
    fs.writeFileSync('shared/0', Buffer.alloc(2 ** 20));
    for (let copies = 1; ; copies++) {
      try {
        fs.copyFileSync('shared/0', `shared/${copies}`);
      } catch ({ code, message }) {
        fs.rmSync('shared/1');
        fs.copyFileSync('shared/0', 'shared/again');
        return { copies, code, message };
      }
    }
  };
  expect(await valueOf(run)).toEqual({
    copies: 49,
    code: 'ENOSPC',
    message: expect.stringContaining('shared/ holds at most 50 MB'),
  });
});
