import fs from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { user, workflowFolder } from '../support/cli.ts';
import { filesUnder } from '../support/folders.ts';
import { site } from '../support/site.ts';
import { taking, to } from '../support/workflows.ts';

/** Every byte under a data folder, with what is compressed there inflated too. */
function storedText(home) {
  const files = filesUnder(home).map((file) => fs.readFileSync(file));
  using database = new DatabaseSync(`${home}/records.db`);
  const records = database
    .prepare('SELECT item FROM records')
    .all()
    .map(({ item }) => JSON.parse(item).gzip);
  const compressed = [
    ...files.filter((bytes) => bytes[0] === 0x1f && bytes[1] === 0x8b),
    ...records.filter(Boolean).map((gzip) => Buffer.from(gzip, 'base64')),
  ];
  return [...files, ...compressed.map((bytes) => gunzipSync(bytes))]
    .map((bytes) => bytes.toString('latin1'))
    .join('\n');
}

test('no credential and no browser state is readable in any stored byte or any output', async () => {
  const [password, fromEnvironment] = ['Zq7hunter "2" \\ &é', 'Xw3environmental'];
  const portal = await site({
    '/': (_request, response) =>
      response
        .setHeader('set-cookie', 'session=Kv5cookie')
        .end('<form action="/in"><input name="p" type="password"><input name="e">'),
    '/in': ({ url }) =>
      `<h1>${url.searchParams.get('p')}</h1><input type="password"><script>localStorage.a = 'Jm' + '8storage'</script>`,
  });
  const leaks = async ({ page, args }) => {
    await page.goto(args.site);
    await page.fill('[name=p]', '##PASSWORD##');
    await page.fill('[name=e]', '##OTHER##');
    await page.$eval('form', (form) => form.submit());
    await page.waitForURL('**/in?*');
    const shown = await page.innerText('h1');
    console.log(shown, page.url(), args.given);
    require('fs').writeFileSync(`workspace/${shown}`, shown);
    dictionary.shown = shown;
    const variables = [
      {
        name: shown,
        value: [await page.content(), page.url(), 'x'.repeat(200_000), ['Compressed', 'Marker'].join('')],
      },
    ];
    return require('asteroid').handoff({ to: 'fails', summary: shown, variables });
  };
  const fails = async ({ page }) => {
    await page.fill('input', '##PASSWORD##');
    await page
      .fill('#none', '##OTHER##', { timeout: 100 })
      .catch(async (error) => Promise.reject(new Error(`${error.message} ${await page.inputValue('input')}`)));
  };
  const folder = workflowFolder({
    nodes: { leaks: { run: leaks, inputs: taking('site', 'given'), transitions: to('fails') }, fails: { run: fails } },
  });

  const { cli, start, home, tmp } = user({ STEPWRIGHT_CREDENTIAL_OTHER: fromEnvironment });
  const stored = await start(['profile', 'set', 'clinic', 'password'], { stdin: `${password}\r\n` }).done;
  const flags = [
    '--profile',
    'clinic',
    '--input',
    `site=${portal.url}`,
    '--input',
    `given=${password}`,
    '--message',
    password,
    '--cookie',
    'a=Rt4request',
  ];
  const run = await cli('run', folder, ...flags, '--allow-host', portal.host, '--move-browser', '--json');
  const outputs = [
    stored,
    run,
    await cli('show', run.json.id),
    await cli('events', run.json.id),
    await cli('profile', 'list'),
  ];

  expect(Object.fromEntries(portal.hits('/in')[0].url.searchParams)).toEqual({ p: password, e: fromEnvironment });
  expect(run.json).toMatchObject({
    reason: 'script_failed',
    dictionary: { shown: '##PASSWORD##' },
    error: { url: `${portal.url}/in?p=##PASSWORD##&e=##OTHER##` },
  });
  const everything = [storedText(home), ...outputs.flatMap(({ stdout, stderr }) => [stdout, stderr])].join('\n');
  expect(storedText(home)).toContain('CompressedMarker');
  expect(everything).toMatch(/textbox.*##PASSWORD##/);
  expect(everything.match(/Zq7hunter|Xw3environmental|Kv5cookie|Jm8storage|Rt4request|swtoken/g)).toBeNull();
  expect(fs.readdirSync(tmp)).toEqual([]);
  expect(fs.statSync(`${home}/key`).mode & 0o077).toBe(0);
});
