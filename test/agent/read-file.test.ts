import fs from 'node:fs';
import { expect, test } from 'vitest';
import { writeTable } from '../../shared/tables/write.ts';
import { call, take } from '../sites/model/model.ts';
import { pdf } from '../sites/portal/pages.ts';
import { runWithModel } from '../support/model.ts';

test('the model reads a PDF, a workbook and a CSV as Excel saves it, in pieces and with no credential', async () => {
  const rows = [['Zoë', 'pin"\t24680', 'a\nb'], ...Array.from({ length: 3000 }, (_, n) => [`Member ${n}`, n])];
  const uploads = {
    advice: await pdf('Paid to Zoë', 'Code code-13579'),
    'members.xlsx': Buffer.from(await writeTable({ header: ['Name', 'PIN', 'Note'], rows }, 'xlsx', {})),
    'saved.xlsx': fs.readFileSync(new URL('../tables/files/openpyxl.xlsx', import.meta.url)),
    'ansi.csv': Buffer.from('M\xfcller;5 \x80', 'latin1'),
    'wide.csv': Buffer.from('\ufeffMüller\tcode-13579', 'utf16le'),
    'marked.csv': '\ufeffMüller,5\r\n',
  };
  const unreadable = {
    'photo.png': Buffer.from('89504e470d0a1a0a0000', 'hex'),
    'broken.pdf': '%PDF-1.7\n',
    'mixed.txt': Buffer.from([...Buffer.from('Zoë-97531 '), 0xfc]),
  };
  const read = (name, offset) => call('read_file', { path: `uploads/${name}`, offset });
  const { turns, error } = await runWithModel(
    [
      [...Object.keys(uploads).map((name) => read(name)), read('members.xlsx', 30_000), read('photo.png')],
      [read('members.xlsx', 60_000), read('broken.pdf')],
      read('mixed.txt'),
      take(),
    ],
    { nodes: { main: { instructions: 'Read the files with ##PIN##, ##NAME## and ##CODE##.' } } },
    {
      uploads: { ...uploads, ...unreadable },
      credentials: { PIN: 'pin"\t24680', CODE: 'code-13579', NAME: 'Zoë-97531' },
    },
  );

  expect(error).toBeNull();
  expect(turns[3].results).toEqual([
    '[Page 1 of 1]\nPaid to Zoë\nCode ##CODE##',
    expect.stringMatching(
      /^\[Sheet .*\n1\tName\tPIN\tNote\n2\tZoë\t##PIN##\t"a\\nb"\n3\tMember 0\t0\n[^]*at the offset 30000/,
    ),
    expect.stringMatching(/ \(\d{4}-\d\d-\d\d\)/),
    '[This file is not UTF-8, and is read as windows-1252.]\nMüller;5 €',
    'Müller\t##CODE##',
    expect.stringMatching(/^Müller,5/),
    expect.stringContaining('\tMember 2000\t'),
    expect.stringContaining('is not text, a PDF or an XLSX workbook'),
    expect.stringMatching(/\tMember 2999\t2999$/),
    expect.stringContaining('uploads/broken.pdf is damaged'),
    expect.stringContaining('mixes UTF-8'),
  ]);
});
