// Input far past a limit, given to a process whose heap could not hold it.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { MB } from '../../shared/core/limits.ts';
import { user, workflowFolder } from '../support/cli.ts';
import { tempFolder } from '../support/folders.ts';
import { endless, site } from '../support/site.ts';
import { startOnATerminal } from '../support/terminal.ts';
import { output } from '../support/workflows.ts';

const cap = { NODE_OPTIONS: '--max-old-space-size=160' };
const cappedUser = () => user(cap);
const workflow = { 'workflow.yaml': 'nodes: { a: { type: output } }' };
const doubling = Array.from({ length: 60 }, (_, n) => `- &a${n + 1} [*a${n}, *a${n}]`);

function folderWithHuge(file) {
  const folder = tempFolder({ ...workflow, [file]: '' });
  fs.truncateSync(`${folder}/${file}`, 8000 * MB);
  return folder;
}

function zeros() {
  const chunk = Buffer.alloc(MB, '0');
  return new Readable({
    read() {
      this.push(chunk);
    },
  });
}

const validating = (text) => ['validate', tempFolder({ 'workflow.yaml': text })];

test.for([
  ['a huge workflow file', () => ['validate', folderWithHuge('workflow.yaml')], 'workflow.yaml is over 5 MB'],
  ['a huge script', () => ['validate', folderWithHuge('shared/a.js')], 'a.js is over 5 MB'],
  ['millions of values', () => validating(`[${'1,'.repeat(2 * MB)}]`), 'limit of 500,000 keys'],
  ['millions of levels', () => validating('['.repeat(5 * MB)), 'limit of 100 levels'],
  ['millions of mistakes', () => validating(']'.repeat(5 * MB)), 'has 1 error'],
  ['aliases that double', () => validating(['- &a0 []', ...doubling].join('\n')), 'repeat more than 5 MB'],
  ['a huge upload', () => ['run', tempFolder(workflow), '--upload', `${folderWithHuge('a')}/a`], 'limit of 200 MB'],
])('refuses %s', async ([, args, message]) => {
  const { code, stdout, stderr } = await cappedUser().cli(...args());
  expect([code, stdout + stderr]).toEqual([2, expect.stringContaining(message)]);
});

test('refuses inputs from a stream that never ends', async () => {
  // Like a pipe, a terminal has no size, and gives a little at each read.
  const terminal = startOnATerminal(['run', tempFolder(workflow), '--inputs', '/dev/stdin'], cap);
  // A write to a full terminal would block this process, so each line waits for the echo of the one before.
  const typeALine = () => terminal.type(`${'0'.repeat(1000)}\n`);
  terminal.onShown((text) => text.includes('\n') && typeALine());
  typeALine();
  expect([await terminal.exitCode, terminal.shown.slice(-100_000)]).toEqual([
    2,
    expect.stringContaining('over the limit of 5 MB'),
  ]);
});

test('takes a JSON module that is far larger than a document may be', async () => {
  const folder = tempFolder({
    'workflow.yaml': 'nodes: { a: { script: a.js } }',
    'shared/a/a.js': "module.exports = async () => require('./rows.json').length;",
    'shared/a/rows.json': JSON.stringify(Array(3 * MB).fill(1)),
  });
  const { code, stdout, stderr } = await cappedUser().cli('validate', folder);
  expect([code, stdout + stderr]).toEqual([0, expect.stringContaining('is valid')]);
});

test('fails each script that floods, and goes on with the run', async () => {
  const floods = {
    '16 MB': () => {
      for (;;) console.log('x'.repeat(1e6));
    },
    'limit of 10 MB': ({ url }) => Http.get(url),
    'limit of 80 MB': () => 'x'.repeat(9e7),
    'limit of 8 MB': () => Array(20).fill('x'.repeat(1e6)),
    'limit of 1,572,864': () => Session.setSessionValue('a', 'x'.repeat(3e7)),
  };
  const props = { url: (await site({ '/': endless })).url };
  const nodes = Object.values(floods).map((exec, index) => [`n${index}`, { exec, props, error: `n${index + 1}` }]);
  const folder = workflowFolder({ nodes: { ...Object.fromEntries(nodes), [`n${nodes.length}`]: output } });
  const { json } = await cappedUser().cli('run', folder, '--allow-host', '127.0.0.1', '--json');
  expect(json.steps.map(({ error }) => error?.message)).toEqual([
    ...Object.keys(floods).map((limit) => expect.stringContaining(limit)),
    undefined,
  ]);
});

test('the API stops reading a body that never ends, and still answers', async () => {
  const key = 'k'.repeat(40);
  const { child } = cappedUser().start(['serve', tempFolder(workflow), '--port', '0', '--json'], {
    env: { STEPWRIGHT_API_KEY: key },
  });
  const { url } = JSON.parse((await once(child.stdout, 'data'))[0]);
  const post = { method: 'POST', headers: { authorization: `Bearer ${key}` } };
  const request = http.request(`${url}/v1/answers/a`, post);
  zeros().pipe(request);
  // The server may close the connection before its refusal is read.
  const ending = await once(request, 'response').then(
    ([{ statusCode }]) => statusCode,
    ({ code }) => code,
  );
  request.on('error', () => undefined).destroy();
  expect([413, 'EPIPE', 'ECONNRESET']).toContain(ending);

  const refusalOf = async (body) => (await (await fetch(`${url}/v1/answers/a`, { ...post, body })).json()).detail;
  expect(await refusalOf('['.repeat(MB) + ']'.repeat(MB))).toMatch('limit of 100 levels');
  expect(await refusalOf(JSON.stringify({ answer: 'x'.repeat(MB) }))).toMatch('64 KB');
});
