// `record`, and a new node from a paused run, through the API that the console uses.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { Client } from 'stepwright/client';
import { expect, onTestFinished, test } from 'vitest';
import { startServing } from '../console/page.ts';
import { click, eventually, inRows } from '../runs/person.ts';
import { user } from '../support/cli.ts';
import { writeFiles } from '../support/folders.ts';
import { redirect, site } from '../support/site.ts';

const type = (row, text) => [...click(row), { type: 'text', text }];

async function recorderOf(client, id) {
  const question = await eventually(async () => {
    const [first] = (await client.get(id)).questions;
    return (expect(first).toBeDefined(), first);
  });
  let seq = 0;
  const send = (...inputs) =>
    client.sendInput(id, { questionId: question.id, holder: 'the person', seq: ++seq, inputs: inputs.flat() });
  const body = async (plan = {}, ...inputs) => {
    const checkpoint = randomUUID();
    await send(...inputs, { type: 'record', checkpoint });
    return { questionId: question.id, plan, checkpoint };
  };
  await body();
  return {
    question,
    does: async (...inputs) => client.draftRecording(id, await body({}, ...inputs)),
    save: async (plan) => client.saveRecording(id, await body(plan)),
  };
}

async function shop() {
  const [orders, signIns] = [[], []];
  const isIn = ({ headers }) => headers.cookie === 'in=1';
  const form = (action, ...rows) => `<form method=post action=${action}>${inRows(...rows)}</form>`;
  const started = await site({
    '/': (request) =>
      isIn(request)
        ? inRows('<h1 style=margin:0>Orders</h1>', '<a href=/new style=display:block>New order</a>')
        : form(
            '/in',
            '<input aria-label=User name=user>',
            '<input aria-label=Password type=password name=word>',
            '<button>Enter</button>',
          ),
    '/in': (request, response) => {
      signIns.push(request.body);
      redirect('/', 303)(request, response.setHeader('set-cookie', 'in=1'));
    },
    '/new': () =>
      form(
        '/order',
        '<input aria-label=Article name=article>',
        '<input aria-label=Buyer name=buyer>',
        '<button>Order</button>',
        '<input aria-label=Note name=note>',
      ),
    '/order': ({ body }) => {
      orders.push([...new URLSearchParams(body).values()].join());
      return inRows(`<p style=margin:0>Order ${orders.length} is placed.</p>`);
    },
  });
  return { ...started, orders, signIns };
}

test('a recorded batch signs in only when it must, and a paused run of it gets a new node', async () => {
  const { url, orders, signIns } = await shop();
  const { cli, start, cwd, home } = user({ STEPWRIGHT_ALLOW_HOSTS: '127.0.0.1' });
  writeFiles(cwd, { 'rows.csv': '\ufeffArticle no.;Note\r\nA-1;first\r\nA-2;"it\'s ${two}"\r\n' });
  const recording = start(['record', 'orders', '--url', url, '--file', 'rows.csv', '--json']);
  await expect.poll(() => recording.output.stdout + recording.output.stderr).toContain('\n');
  const opened = JSON.parse(recording.output.stdout);
  const { does, save } = await recorderOf(new Client(opened), opened.run);

  await does(type(0, 'clerk'), type(1, 'sesame-42'), click(2));
  await does(click(1));
  await does(type(0, 'A-1'), type(1, 'Acme'), click(2));
  const { nodes } = await does({ type: 'point', x: 20, y: 30, purpose: 'wait' });
  const [buyer, order] = nodes[1].steps.slice(2).map(({ id }) => id);
  const plan = {
    nodes: { [order]: { role: 'submit', name: 'Place it' } },
    sources: { [buyer]: { kind: 'input', names: ['buyer'] } },
  };
  writeFiles(cwd, { 'orders/workflow.yaml': 'mine' });
  await expect(save(plan)).rejects.toThrow('exists already, and is not replaced');
  expect(fs.readFileSync(`${cwd}/orders/workflow.yaml`, 'utf8')).toBe('mine');
  fs.rmSync(`${cwd}/orders/workflow.yaml`);
  const { warnings, command } = await save(plan);
  expect(warnings).toEqual(['No step uses the column "Note".']);
  expect(command).toBe('stepwright run orders --upload rows.csv --input buyer=VALUE');
  expect((await recording.done).code).toBe(0);
  expect((await cli('record', 'orders', '--url', url)).stderr).toContain('workflow.yaml exists already');

  // The first try of a row fails, so the setup runs again. A person then gets the page before the submit.
  const edit = (file, change) =>
    fs.writeFileSync(`${cwd}/orders/${file}`, change(fs.readFileSync(`${cwd}/orders/${file}`, 'utf8')));
  const failOnce = `if (await page.evaluate(() => !localStorage.hasFailed && (localStorage.hasFailed = 1))) throw new Error('Once');`;
  edit('shared/fill_in/script.js', (text) => text.replace(/^};/m, `${failOnce}\n};`));
  edit('shared/place_it/script.js', (text) =>
    text.replace('=> {', `=> {\nif (!(await page.getByLabel('Note').inputValue())) throw new Error('No note');`),
  );
  edit('workflow.yaml', (text) => text.replace(/place_it:.*/, '$&\n    onScriptFailure: person'));
  const { client, stop } = await startServing(`${cwd}/orders`, { STEPWRIGHT_HOME: home });
  onTestFinished(stop);
  const request = (content) => ({ inputs: { buyer: 'Zeta' }, uploads: [{ name: 'rows.csv', content }] });
  const { id } = await client.start('orders', request(fs.readFileSync(`${cwd}/rows.csv`)));
  const paused = await recorderOf(client, id);
  await paused.does(type(3, 'For A-2, Zeta'), { type: 'key', key: 'Tab' });
  expect((await paused.save({ nodes: { 0: { name: 'add note' } } })).before).toBe('place_it');
  await expect(paused.save({})).rejects.toThrow('saved already');
  await client.answer(id, 'again', paused.question.id, 'the person');
  const first = await client.wait(id);
  expect(first.steps.map(({ node }) => node).filter((node) => node === 'sign_in')).toHaveLength(2);
  expect([first.items, signIns]).toMatchObject([{ done: 1, skipped: 1 }, Array(2).fill('user=clerk&word=sesame-42')]);

  edit('shared/fill_in/script.js', (text) => text.replace(failOnce, ''));
  expect((await client.run('orders', request('Article no.\nA-3\n'))).ok).toBe(true);
  expect(orders).toEqual(['A-1,Acme,', 'A-2,Zeta,For A-2, Zeta', 'A-3,Zeta,For A-3, Zeta']);
});

test('record refuses at once what it could not finish', async () => {
  const { cli, cwd } = user();
  writeFiles(cwd, { 'empty.csv': 'id,name\n' });
  const url = 'http://127.0.0.1:1/';
  for (const [args, message] of [
    [['new', '--url', 'portal.example'], 'a whole http or https address'],
    [['new', '--url', 'http://me:secret@127.0.0.1:1/'], 'Leave them out'],
    [['new', '--url', url, '--file', 'empty.csv'], 'has only its headers'],
    [['new', '--url', url, '--file', 'missing.csv'], 'Check its path'],
    [['empty.csv/new', '--url', url], 'is a file'],
  ]) {
    const { code, stderr } = await cli('record', ...args);
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  }
  expect(fs.readdirSync(cwd)).toEqual(['empty.csv']);
});
