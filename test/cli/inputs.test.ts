import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { user, workflowFolder } from '../support/cli.ts';
import { tempFolder } from '../support/folders.ts';
import { output } from '../support/workflows.ts';

const properties = {
  id: { type: 'string' },
  day: { type: 'string', format: 'date' },
  name: { type: 'string' },
  version: { type: 'string' },
  count: { type: 'integer', default: 3 },
  urgent: { type: 'boolean' },
  rows: {
    type: 'array',
    items: { type: 'object', properties: { zip: { type: 'string' }, amount: { type: 'number' } } },
  },
};
const echoing = () =>
  workflowFolder({
    inputs: { type: 'object', properties, required: ['id'] },
    nodes: { end: { ...output, result: '${variables}' } },
  });
const fileWith = (name, content) => `${tempFolder({ [name]: content })}/${name}`;
const meant = {
  id: '00123',
  day: '2026-01-05',
  name: 'Zoë Müller',
  version: '1.10',
  count: 3,
  rows: [{ zip: '01067', amount: 12.5 }],
};

describe('inputs read as they were meant', () => {
  const yaml =
    'id: 00123\nday: 2026-01-05\nname: Zoë Müller\nversion: 1.10\nrows:\n  - { zip: 01067, amount: 12.50 }\n';

  test.each([
    ['in.yaml', yaml],
    ['in.yml', `\uFEFF${yaml.replaceAll('\n', '\r\n')}`],
    ['in.yaml', `%YAML 1.1\n---\n${yaml}`],
    ['IN.JSON', `\uFEFF${JSON.stringify(meant, null, '\t').replace('"1.10"', '1.10').replaceAll('\n', '\r\n')}`],
  ])('from %s: %j', async (name, content) => {
    expect((await user().cli('run', echoing(), '--inputs', fileWith(name, content))).json).toEqual(meant);
  });

  test('from flags, which beat a file', async () => {
    const flags = ['id=007', 'name=a=b', 'count=12', 'urgent=true', 'rows=[{"amount":1}]', 'extra=5'].flatMap(
      (pair) => ['--input', pair],
    );
    const { json, stderr } = await user().cli(
      'run',
      echoing(),
      '--inputs',
      fileWith('in.yaml', 'id: file\nversion: file'),
      ...flags,
    );
    expect(json).toEqual({
      id: '007',
      name: 'a=b',
      count: 12,
      urgent: true,
      rows: [{ amount: 1 }],
      extra: '5',
      version: 'file',
    });
    expect(stderr).toContain('declares no input "extra"');
  });
});

describe('a bad request exits 2 with the cause, and nothing is run', () => {
  const id = ['--input', 'id=1'];
  const sparse = (size) => {
    const file = fileWith('large.json', '');
    fs.truncateSync(file, size);
    return file;
  };

  test.each([
    [() => [], 'The input "id" is required. Check --input id=VALUE'],
    [() => ['--input', 'id'], 'takes NAME=VALUE'],
    [() => [...id, '--input', 'count=007'], '"count" must be integer, but is "007"'],
    [
      () => ['--inputs', fileWith('in.yaml', 'id: 1\n\nday: 05.01.2026')],
      'in.yaml:3:1: error: The input "day" must match format "date"',
    ],
    [() => ['--inputs', fileWith('in.yaml', Buffer.from('id: Zoë', 'latin1'))], 'is not UTF-8 text'],
    [() => ['--inputs', fileWith('in.json', Buffer.from('\uFEFF{}', 'utf16le'))], 'is not UTF-8 text'],
    [() => ['--inputs', fileWith('in.json', '[1]')], 'must map the names of inputs'],
    [() => ['--inputs', 'none.json'], 'Cannot read the inputs in none.json'],
    [() => ['--inputs', sparse(1e9)], 'over the limit of 5 MB'],
    [() => ['--inputs', fileWith('in.json', JSON.stringify({ id: 'x'.repeat(2e6) }))], 'Give large data as an upload'],
    [() => [...id, '--upload', 'none.csv'], 'Cannot read the upload none.csv'],
    [() => [...id, '--upload', sparse(200 * 2 ** 20 + 1)], 'limit of 200 MB'],
    [() => [...id, '--upload', fileWith('a', ''), '--upload', fileWith('a', '')], 'Two uploads have the name "a"'],
    [() => [...id, '--profile', 'nobody'], 'There is no profile "nobody"'],
    [() => [...id, '--allow-host', 'http://x'], 'Write HOST, HOST:PORT'],
    [() => [...id, '--entry', 'other'], 'There is no entry "other"'],
    [() => [...id, '--out', fileWith('file', '')], 'Give --out another folder'],
    [() => [...id, '--uplod', 'x'], 'Did you mean --upload'],
  ])('%#: %s', async (flags, message) => {
    const { cli } = user();
    expect(await cli('run', echoing(), ...flags())).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
    expect((await cli('runs')).json).toEqual([]);
  });
});
