import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { user } from '../support/cli.ts';
import { filesUnder, tempFolder, writeFiles } from '../support/folders.ts';
import { taking, workflowFiles } from '../support/workflows.ts';

const script = (word) =>
  `export const exec = () => {\n  if (dictionary.fail) throw new Error('No');\n  return { output: '${word}' };\n};\n`;
const first = {
  ...workflowFiles({ inputs: taking('fail'), nodes: { main: { exec: script('one') } } }),
  'shared/cafe\u0301.txt': '\uFEFFZoë\r\n',
  'shared/logo.png': Buffer.from([0x89, 0, 0xff]),
  'shared/notes': 'A file, and later a folder',
};
const contentsOf = (folder) =>
  Object.fromEntries(filesUnder(folder).map((file) => [path.relative(folder, file), fs.readFileSync(file, 'latin1')]));

test('versions are listed with their success rates, compared, restored byte for byte, and brought back', async () => {
  const { cli } = user();
  const folder = tempFolder({ ...first, 'README.md': 'No part of a version' });
  const versions = (...flags) => cli('versions', folder, '--json', ...flags);
  const original = contentsOf(folder);
  expect((await versions()).json).toMatchObject([{ isCurrent: true, since: null, runs: 0 }]);

  const { version: one, id } = (await cli('run', folder, '--json')).json;
  await cli('run', folder, '--input', 'fail=true');
  await cli('run', folder, '--rehearse');
  await cli('delete', id);
  fs.rmSync(`${folder}/shared/notes`);
  writeFiles(folder, {
    'src/scripts/main.js': script('two'),
    'shared/cafe\u0301.txt': 'Zoë\n',
    'shared/logo.png': Buffer.from([0x89, 0, 0xfe]),
    'shared/notes/new/a.txt': 'New\n',
  });
  const { version: two } = (await cli('run', folder, '--json')).json;
  expect((await versions()).json).toMatchObject([
    { id: two, isCurrent: true, runs: 1, ok: 1 },
    { id: one, isCurrent: false, runs: 2, ok: 1, since: expect.any(String), lastRunAt: expect.any(String) },
  ]);
  expect((await versions('--diff', one.slice(0, 8))).json.files).toMatchObject([
    { path: 'shared/café.txt', change: 'changed', note: 'Only its line endings or its BOM differ.' },
    { path: 'shared/logo.png', change: 'changed', note: 'It is not UTF-8 text.' },
    { path: 'shared/notes', change: 'removed' },
    { path: 'shared/notes/new/a.txt', change: 'added', patch: '@@ -0,0 +1,1 @@\n+New' },
    { path: 'src/scripts/main.js', patch: expect.stringMatching(/^-.*'one'.*\n\+.*'two'/m) },
  ]);
  expect((await cli('versions', folder, '--diff', two, one)).stdout).toContain('+++ b/src/scripts/main.js\n@@ -1,4');

  // These edits have never run, and are not even valid.
  writeFiles(folder, { 'workflow.yaml': 'nodes: [', 'package.json': '{' });
  const edited = contentsOf(folder);
  const { replaced } = (await versions('--restore', one.slice(0, 8))).json;
  expect(contentsOf(folder)).toEqual(original);
  expect((await versions()).json.map(({ id, isCurrent }) => [id, isCurrent])).toEqual([
    [replaced, false],
    [two, false],
    [one, true],
  ]);
  expect((await versions('--restore', replaced)).stderr).toContain('npm install');
  expect(contentsOf(folder)).toEqual(edited);

  fs.rmSync(folder, { recursive: true });
  const out = tempFolder();
  const { folder: copy } = (await versions('--restore', two, '--out', out)).json;
  expect((await cli('run', copy, '--json')).json).toMatchObject({ version: two, result: 'two' });
  expect((await versions('--restore', one, '--out', out)).stderr).toContain('exists already');

  const other = tempFolder(first);
  for (const [args, message] of [
    [[other, '--restore', one], `has no version "${one}"`],
    [[copy, '--diff', one.slice(0, 3)], 'at least 6 characters'],
    [[copy, '--out', out], '--out needs --restore'],
    [['nowhere'], 'There is no workflow "nowhere"'],
  ])
    expect((await cli('versions', ...args)).stderr).toContain(message);
});

test('a restore that a link would lead out of the folder is refused, and changes nothing', async () => {
  const { cli } = user();
  const [folder, elsewhere] = [tempFolder(first), tempFolder()];
  const { version } = (await cli('run', folder, '--json')).json;
  fs.rmSync(`${folder}/src`, { recursive: true });
  fs.symlinkSync(elsewhere, `${folder}/src`);
  writeFiles(folder, { 'shared/new.txt': 'New' });

  const { stderr } = await cli('versions', folder, '--restore', version);
  expect(fs.readdirSync(elsewhere)).toEqual([]);
  expect(stderr).toContain("src leads out of the workflow's folder");
  expect(fs.readFileSync(`${folder}/shared/new.txt`, 'utf8')).toBe('New');
});
