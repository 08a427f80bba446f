import fs from 'node:fs';
import { deflateSync } from 'node:zlib';
import { PDFDocument, PDFName } from 'pdf-lib';
import { expect, test } from 'vitest';
import { pdf } from '../sites/portal/pages.ts';
import { runExec, runScript } from '../support/engine.ts';
import { attachment, site } from '../support/site.ts';

// ReportLab made these, and pypdf encrypted two of them.
const saved = (name) => fs.readFileSync(new URL(`pdfs/${name}`, import.meta.url));

/** A PDF whose second page has this compressed content. */
async function withContent(bytes) {
  const document = await PDFDocument.load(await pdf('First'));
  const content = document.context.register(document.context.stream(bytes, { Filter: 'FlateDecode' }));
  const page = document.addPage();
  page.node.setFontDictionary(PDFName.of('F'), document.embedStandardFont('Helvetica').ref);
  page.node.set(PDFName.of('Contents'), content);
  return Buffer.from(await document.save());
}

test('a flow script reads each page, and is told what is wrong with a PDF that it cannot read', async () => {
  const document = await PDFDocument.load(await pdf('Remittance advice', 'Paid 1,204.50 to Zoë'));
  document.addPage().drawRectangle({ width: 100, height: 100 });
  const field = document.getForm().createTextField('Member');
  field.setText('M-7');
  field.addToPage(document.addPage());
  const advice = Buffer.from(await document.save({ useObjectStreams: false }));
  const uploads = {
    'advice.pdf': advice,
    'japanese.pdf': saved('japanese.pdf'),
    'restricted.pdf': saved('restricted.pdf'),
    'password.pdf': saved('password.pdf'),
    'error-page.pdf': '<h1>Session expired</h1>',
    'empty.pdf': '',
    'cut.pdf': advice.subarray(0, advice.length / 2),
    'bad-page.pdf': await withContent(Buffer.from('This is not compressed.')),
    'cut-page.pdf': await withContent(
      deflateSync(`BT /F 9 Tf ${Array.from({ length: 99 }, (_, n) => `(${n}) Tj`).join(' ')} ET`).subarray(0, 99),
    ),
  };
  const exec = `import { text } from 'system/pdf';
    const read = (name, options) => text('uploads/' + name, options).catch(({ message }) => message);
    export async function exec() {
      const results = [];
      for (const name of dictionary.names) results.push(await read(name));
      for (const password of ['1990-03-05', 'other', '##PIN##']) results.push(await read('password.pdf', { password }));
      return [...results, await read('bad-page.pdf', { partial: true })];
    }`;
  const inputs = { names: [...Object.keys(uploads), 'none.pdf'] };
  const { response, logs, error } = await runExec(exec, { uploads, inputs, credentials: { PIN: 'pin-24680' } });

  expect(error).toBeNull();
  expect(response).toEqual([
    ['Remittance advice\nPaid 1,204.50 to Zoë', '', 'Member: M-7'],
    ['請求書 1,204円'],
    ['Payslip for March'],
    expect.stringContaining('uploads/password.pdf is encrypted. To read it'),
    ...['error-page', 'empty', 'cut'].map((name) => expect.stringContaining(`uploads/${name}.pdf is damaged`)),
    ...['bad', 'cut'].map((name) => expect.stringContaining(`Page 2 of uploads/${name}-page.pdf is damaged`)),
    expect.stringContaining('ENOENT'),
    ['Payslip for March'],
    expect.stringContaining('the password is wrong'),
    expect.stringContaining('cannot be a credential'),
    ['First', ''],
  ]);
  expect(logs).toEqual(
    ['advice', 'bad-page'].map((name) => expect.stringContaining(`${name}.pdf has no text on page 2.`)),
  );
});

test('a page script reads a download from a site with a Content Security Policy', async () => {
  const portal = await site({
    '/': (_request, response) =>
      response
        .setHeader('content-security-policy', "default-src 'none'")
        .setHeader('content-type', 'text/html')
        .end('<a href=/advice>Advice</a>'),
    '/advice': attachment('advice.pdf', await pdf('Paid')),
  });
  const run = async ({ page, args }) => {
    await page.goto(args.site);
    const [download] = await Promise.all([page.waitForEvent('download'), page.getByRole('link').click()]);
    return { pages: await require('system/pdf').text(await download.path()) };
  };
  expect(await runScript(run, { site: portal })).toMatchObject({ error: null, variables: { pages: ['Paid'] } });
});
