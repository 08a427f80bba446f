import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { versionOf } from '../../shared/workflow/bundle/bundle.ts';
import { readFolder } from '../../shared/workflow/bundle/folder.ts';
import { authority } from '../support/authority.ts';
import { user, workflowFolder } from '../support/cli.ts';
import { filesUnder, tempFolder } from '../support/folders.ts';
import { site } from '../support/site.ts';
import { taking, to } from '../support/workflows.ts';

const password = 'pä55 "wörd" & more';
const [session, bearer] = [randomUUID(), randomUUID()];
const encodings = (value) => [
  ...[value, encodeURIComponent(value), JSON.stringify(value).slice(1, -1)],
  ...['base64', 'base64url', 'hex'].map((encoding) => Buffer.from(value).toString(encoding)),
  Buffer.from(`x${value}`).toString('base64'),
  createHash('sha256').update(value).digest('hex'),
];

/** A site with state, over TLS. It echoes every secret that it gets. */
async function startDesk() {
  const ca = await authority();
  const desk = { ca: ca.cert, filed: [], connections: 0 };
  const pages = {
    '/': () => `<form method=post action=/login><input type=hidden name=_csrf value=${randomUUID()}>
      <input name=user><input name=pw type=password><button>Go</button></form>`,
    '/home': () => `<!-- ${[password, session].flatMap(encodings).join(' ')} -->
      <form method=post action=/file enctype=multipart/form-data><input name=who><input name=note>
      <input name=stamp><input name=scan type=file><button>File</button></form><a href=/receipt>Receipt</a><p></p>
      <script>
        document.forms[0].stamp.value = new Date().toISOString().slice(0, 10) + ' ' + crypto.randomUUID();
        fetch('/count?_=' + Date.now()).then((r) => r.text()).then((n) => (document.querySelector('p').textContent = n));
      </script>`,
    '/count': () => `${desk.filed.length} filed`,
    '/receipt': () => `Receipt ${desk.filed.length}`,
    '/token': () => bearer,
    '/api': () => 'noted',
  };
  const server = https.createServer(await ca.issue('desk'), async (request, response) => {
    const [{ pathname }, body] = [new URL(request.url, 'https://desk'), await text(request)];
    if (pathname === '/file') desk.filed.push(body);
    if (pathname === '/login') response.setHeader('set-cookie', `sid=${session}; Secure; HttpOnly`);
    if (pathname === '/receipt') response.setHeader('content-disposition', 'attachment; filename=receipt.txt');
    if (!pages[pathname]) return void response.writeHead(303, { location: '/home' }).end();
    response.writeHead(200, { 'content-type': 'text/html; charset=utf-8', 'content-encoding': 'gzip' });
    response.end(gzipSync(pages[pathname]()));
  });
  await once(server.on('connection', () => desk.connections++).listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(desk, { host: `127.0.0.1:${server.address().port}` });
}

const file = async ({ page, args }) => {
  await page.goto(args.site);
  await page.fill('[name=user]', 'clerk');
  await page.fill('[name=pw]', '##PASSWORD##');
  await page.click('button');
  const before = await page.locator('p:not(:empty)').innerText();
  await page.fill('[name=who]', args.who);
  await page.setInputFiles('[name=scan]', 'uploads/scan.txt');
  await Promise.all([page.waitForEvent('load'), page.click('button')]);
  const after = await page.locator('p:not(:empty)').innerText();
  const [download] = await Promise.all([page.waitForEvent('download'), page.click('a')]);
  const receipt = require('fs').readFileSync(await download.path(), 'utf8');

  const token = await (await page.request.get(`${args.site}/token`)).text();
  await page.request.post(`${args.site}/api`, { data: { who: args.who, at: Date.now() } });
  const [headers, body] = [{ authorization: `Bearer ${token}` }, new Date().toISOString().slice(0, 10)];
  await require('system/http').send({ url: `${args.site}/api`, method: 'PUT', headers, body });
  return { seen: [before, after, receipt] };
};

function edit(folder, name, from, replacement) {
  const before = fs.readFileSync(path.join(folder, name), 'utf8');
  expect(before).toContain(from);
  fs.writeFileSync(path.join(folder, name), before.replaceAll(from, replacement));
}

test('a saved run holds no secret, replays on another day with no network, and shows a wrong field', async () => {
  const desk = await startDesk();
  const folder = workflowFolder({
    browser: { ca: desk.ca },
    nodes: {
      file: { run: file, inputs: taking('site', 'who'), once: 'only', transitions: to('done') },
      done: { type: 'output', result: '${variables.seen}' },
    },
  });
  const version = versionOf(readFolder(folder));
  const { cli, cwd } = user({ STEPWRIGHT_CREDENTIAL_PASSWORD: password });
  const scan = path.join(tempFolder({ 'scan.txt': 'A scan' }), 'scan.txt');
  const flags = ['--input', `site=https://${desk.host}`, '--input', 'who=Zoë', '--upload', scan];
  const saved = await cli('run', folder, ...flags, '--allow-host', desk.host, '--save-test', 'one');
  expect(saved.stderr).toContain('page contents remain');
  expect(saved.stderr).not.toContain('does not pass');
  expect([saved.json, desk.filed.length]).toEqual([['0 filed', '1 filed', 'Receipt 1'], 1]);
  expect(versionOf(readFolder(folder))).toBe(version);
  const written = filesUnder(path.join(folder, 'tests')).map((name) => fs.readFileSync(name, 'utf8'));
  const secrets = [password, session, bearer].flatMap(encodings);
  expect(secrets.filter((secret) => written.some((content) => content.includes(secret)))).toEqual([]);

  // The test now seems to have been saved long ago. The real key "only" is taken, and must not matter.
  const today = new Date().toISOString().slice(0, 10);
  for (const name of ['test', 'expected', 'traffic']) edit(folder, `tests/one/${name}.json`, today, '2021-03-04');
  edit(folder, 'shared/file/script.js', '[name=who]', '[name=note]');
  const connections = desk.connections;
  const failed = await cli('test', folder, '--junit', 'out/junit.xml');
  expect([failed.code, failed.stdout.split('\n').slice(1)]).toEqual([
    1,
    [
      `  POST https://${desk.host}/file differs:`,
      ...['- who: "Zoë"', '+ who: ""', '- note: ""', '+ note: "Zoë"'].map((line) => `    ${line}`),
      ...['', '1 failed.', ''],
    ],
  ]);
  expect(fs.readFileSync(path.join(cwd, 'out/junit.xml'), 'utf8')).toMatch(/failures="1"[^]*<failure message="POST /);
  expect(desk.connections).toBe(connections);
});

test('--update accepts a changed field, and not a request whose reply is unknown', async () => {
  const api = await site({ '/find': 'found', '/file': 'filed' });
  const exec = async () => {
    await Http.get(`${dictionary.site}/find?name=Ada&t=${Math.random()}`);
    const headers = { 'content-type': 'application/json' };
    const body = JSON.stringify({ amount: 5, id: `id-${Math.random()}` });
    await Http.send({ url: `${dictionary.site}/file`, method: 'POST', headers, body });
  };
  const folder = workflowFolder({ nodes: { main: { exec } } });
  const { cli } = user();
  expect((await cli('test', folder)).stderr).toContain('has no saved test');
  const save = (name) =>
    cli('run', folder, '--input', `site=${api.url}`, '--allow-host', api.host, '--save-test', name);
  expect([(await save('../out')).stderr, api.requests]).toEqual([expect.stringContaining("a test's name"), []]);
  expect((await save('one')).stderr).toContain(`id of POST ${api.url}/file`);

  edit(folder, 'src/scripts/main.js', 'amount: 5', 'amount: 6');
  expect((await cli('test', folder, '--update', '--json')).json).toMatchObject([
    { status: 'updated', differences: [{ kind: 'submitted', lines: ['- amount: 5', '+ amount: 6'] }] },
  ]);
  expect((await cli('test', folder)).code).toBe(0);

  edit(folder, 'src/scripts/main.js', 'name=Ada', 'town=Ada');
  const refused = await cli('test', folder, '--update');
  expect([refused.code, refused.stdout]).toEqual([1, expect.stringMatching(/find has no saved reply[^]*not updated/)]);
  expect(api.requests.length).toBe(2);
});
