// Packages that portal jobs use, in both kinds of script, and work that is too heavy for `npm test`.
import fs from 'node:fs';
import { deflateSync } from 'node:zlib';
import { PDFDocument, PDFName } from 'pdf-lib';
import { expect, test } from 'vitest';
import { pdfText } from '../../shared/sandbox/host/pdf.ts';
import { readFolder } from '../../shared/workflow/bundle/folder.ts';
import { pdf } from '../sites/portal/pages.ts';
import { repository, user } from '../support/cli.ts';
import { responseOf, runExec, runWorkflow, valueOf } from '../support/engine.ts';
import { tempFolder, writeFiles } from '../support/folders.ts';
import { inARow, workflowFiles } from '../support/workflows.ts';

/** Each function gets the package and the bytes of a PDF. */
const uses = {
  uuid: [({ v4, v7, version }) => [version(v4()), version(v7())], [4, 7]],
  nanoid: [({ nanoid }) => nanoid().length, 21],
  unpdf: [async ({ extractText }, data) => (await extractText(data)).text, ['Zoë']],
  'pdfjs-dist': [
    async ({ getDocument }, data) => {
      const page = await (await getDocument({ data }).promise).getPage(1);
      return (await page.getTextContent()).items[0].str;
    },
    'Zoë',
  ],
  'pdf-lib': [async (lib, data) => (await lib.PDFDocument.load(data)).getPageCount(), 1],
  jose: [
    async ({ generateKeyPair, jwtVerify, SignJWT }) => {
      const { privateKey, publicKey } = await generateKeyPair('RS256');
      const token = await new SignJWT({ sub: 'Zoë' }).setProtectedHeader({ alg: 'RS256' }).sign(privateKey);
      return (await jwtVerify(token, publicKey)).payload.sub;
    },
    'Zoë',
  ],
  otpauth: [({ Secret }) => new Secret().bytes.length, 20],
  fflate: [(zip) => zip.strFromU8(zip.unzipSync(zip.zipSync({ a: zip.strToU8('Zoë') })).a), 'Zoë'],
  'csv-parse': [({ parse }) => new Promise((done) => parse('a,b', (_error, rows) => done(rows))), [['a', 'b']]],
  papaparse: [({ parse }) => parse('a;b\n1;2').data[1], ['1', '2']],
  yaml: [({ parse }) => parse('a: [1]'), { a: [1] }],
  zod: [({ z }) => z.url().safeParse('no').success, false],
};

test.each(Object.entries(uses))(
  '%s passes validate, and works in both kinds of script',
  async (name, [use, result]) => {
    const call = `await (${use})(lib, new Uint8Array(fs.readFileSync('uploads/a.pdf')))`;
    const nodes = inARow({
      flow: {
        exec: `import * as lib from '${name}'; import fs from 'system/files'; export const exec = async () => ({ flow: ${call} });`,
      },
      page: {
        run: `const lib = require('${name}'), fs = require('fs'); module.exports = async () => ({ page: ${call} });`,
      },
    });
    const parent = tempFolder();
    fs.symlinkSync(`${repository}/node_modules`, `${parent}/node_modules`);
    const manifest = JSON.stringify({ dependencies: { [name]: '*' } });
    writeFiles(`${parent}/job`, { ...workflowFiles({ nodes }), 'package.json': manifest });

    expect((await user().cli('validate', `${parent}/job`, '--json')).json.problems).toEqual([]);
    const files = Object.fromEntries(readFolder(`${parent}/job`).files);
    const record = await runWorkflow({ files }, { uploads: { 'a.pdf': await pdf('Zoë') } });
    expect(record).toMatchObject({ error: null, variables: { flow: result, page: result } });
  },
);

test('a PDF that Chromium printed gives its text', async () => {
  const run = async ({ page }) => {
    await page.setContent('<h1>Office of Zoë</h1><table style="break-before: page"><tr><td>C-1<td>1.204,50 €</table>');
    await page.pdf({ path: 'workspace/page.pdf' });
    return require('system/pdf').text('workspace/page.pdf');
  };
  expect(await valueOf(run)).toEqual(['Office of Zoë', 'C-1 1.204,50 €']);
});

test('a small PDF that unpacks to a gigabyte is stopped by the memory limit, or by the time limit', async () => {
  const document = await PDFDocument.create();
  const packed = deflateSync(deflateSync(Buffer.alloc(1e9, ' '), { level: 1 }));
  const content = document.context.stream(packed, { Filter: ['FlateDecode', 'FlateDecode'] });
  document.addPage().node.set(PDFName.of('Contents'), document.context.register(content));
  const bomb = Buffer.from(await document.save());

  await expect(pdfText(bomb, 'bomb.pdf', new AbortController().signal)).rejects.toThrow('takes too much memory');
  const exec = "import { text } from 'system/pdf'; export const exec = () => text('uploads/bomb.pdf');";
  const { error } = await runExec(exec, { uploads: { 'bomb.pdf': bomb }, node: { timeout: '1s' } });
  expect(error.name).toBe('TimeoutError');
});

test('endless key derivation ends at the time limit, and the next script runs', async () => {
  const exec =
    "import { pbkdf2Sync } from 'crypto'; export function exec() { for (;;) pbkdf2Sync('a', 'b', 1e7, 32, 'sha512'); }";
  expect((await runExec(exec, { node: { timeout: '1s' } })).error.name).toBe('TimeoutError');
  expect(await responseOf(() => crypto.randomUUID().length)).toBe(36);
});
