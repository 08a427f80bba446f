import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { nodeKinds } from '../../shared/contract/nodes.ts';
import { merged } from '../../console/editor/form/values.ts';
import { writeFiles } from '../support/folders.ts';
import { serve } from '../support/site.ts';
import { barriersOn, openConsole, startBrowser, startServing } from './page.ts';

const script = (body) => `module.exports = async ({ page }) => {\n  ${body}\n};\n`;
const site = await serve({
  '/order': '<form method="post" action="/placed"><input name="item" aria-label="Item"><button>Order</button></form>',
  '/placed': '<h1>Order 17</h1>',
});
const commented = `\uFEFFmodel: none # no model here
nodes:
  sign_in:
    script: in.js # by hand
    instructions: | # note
        Sign in with
        the account.
    onScriptFailure: cancel
    transitions: [{ to: count }]

  count:
    type: script
    script: count.js
    props:
      # the two limits
      low: 1.50 # in euros
      high: 9 # at most
      old: x # obsolete
`.replaceAll('\n', '\r\n');
const home = fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'sw-test-'));
const root = path.join(home.path, 'workflows');
writeFiles(root, {
  'commented/workflow.yaml': commented,
  'commented/shared/sign_in/in.js': script(''),
  'commented/src/scripts/count.js': 'export const exec = () => 1;\n',
  'mistyped/workflow.yaml': 'nodes:\n  greet: { type: assign, set: { a: 1 }, nxet: done }\n  done: { type: outptu }\n',
  'paused/workflow.yaml': `model: none\nnodes:\n  open: { script: open.js, transitions: [{ to: send }] }\n  send: { script: send.js, onScriptFailure: person, once: order-1 }\n`,
  'paused/shared/open/open.js': script(`await page.goto('${site.url}/order'); await page.fill('input', 'kept');`),
  'paused/shared/send/send.js': script(`await page.getByText('Buy').click({ timeout: 100 });`),
});
const read = (file) => fs.readFileSync(path.join(root, file), 'utf8');
const { url, key, client, stop } = await startServing(root, { STEPWRIGHT_HOME: home.path });
const { browser, close } = await startBrowser();
afterAll(async () => {
  await Promise.all([close(), stop(), site.close()]);
  home.remove();
});

async function openEditor(address) {
  const opened = await openConsole(browser, `${url}/#/${address}`);
  const { page, button, sees } = opened;
  await opened.signIn(key);
  return {
    ...opened,
    field: (label) => page.getByLabel(label, { exact: true }),
    at: (name) => page.getByRole('heading', { name, exact: true }).waitFor(),
    save: () =>
      button('Save')
        .click()
        .then(() => sees('Saved.')),
    async type(file, text) {
      await page.getByRole('textbox', { name: file }).click();
      await page.keyboard.press('Control+a');
      await page.keyboard.insertText(text);
    },
  };
}

test('a workflow of three nodes is built, connected, renamed and run without touching a file', async () => {
  const { page, complaints, button, link, sees, field, at, save, type } = await openEditor('workflows');
  await button('New workflow').click();
  await field('Name').fill('../orders');
  await button('Create').click();
  await sees('must be 1 to 64 letters');
  await field('Name').fill('orders');
  await button('Create').click();

  await button('Write a script').click();
  await field('Key').fill('order');
  await type('shared/order/script.js', script(`await page.goto(;`));
  await sees('Error in line 2');
  await page.locator('.cm-lintRange-error').waitFor();
  expect(await barriersOn(page)).toEqual([]);
  const steps = `await page.goto('${site.url}/order'); await page.fill('input', args.item); await page.click('button');
  return { reply: await page.innerText('h1') };`;
  await type('shared/order/script.js', script(steps).replace('page }', 'page, args }'));
  await field('Inputs').fill('{ "type": "object", "properties": { "item": ');
  await button('Add the node').click();
  await sees('Nothing was saved. This is not JSON');
  const inputs = '{ "type": "object", "properties": { "item": { "type": "string" } } }';
  await field('Inputs').fill(inputs);
  await button('Add the node').click();
  await at('order');

  await link('Add a node').click();
  await field('Key').fill('check');
  await field('Kind').selectOption('condition');
  await button('Add the node').click();
  await sees('the workflow could then not run');
  await field('If').fill("${variables.reply} === 'Order 17'");
  await button('Add the node').click();
  await at('check');

  await link('Add a node').click();
  await field('Key').fill('done');
  await field('Kind').selectOption('output');
  await field('Comes after').selectOption('Nothing yet');
  await field('Result').fill('${variables.reply}');
  await sees('Nothing leads to the node "done"');
  await button('Add the node').click();
  await at('done');
  const card = (id) => page.locator(`.react-flow__node[data-id="${id}"]`);
  await card('check').locator('.source').hover();
  await page.mouse.down();
  await card('done').hover({ force: true });
  await card('done').hover({ force: true, position: { x: 30, y: 30 } });
  await page.mouse.up();
  await button('Connect').click();
  await sees('Connected check to done.');

  await link('Settings').click();
  await field('Id').fill('other');
  await sees('has none of its once keys');
  await field('Id').fill('orders');
  await field('Inputs').fill(inputs);
  await save();
  await card('order').getByRole('link').click();
  await button('Rename…').click();
  await field('New key').fill('place');
  await button('Rename').click();
  await sees('shared/order/ is now shared/place/.');
  await page.getByRole('textbox', { name: 'shared/place/script.js' }).waitFor();

  await link('Start a run').click();
  await page.getByLabel('item').fill('two pens');
  await button('Start').click();
  await page.waitForURL(/#\/runs\//);
  const run = await client.wait(page.url().split('/').at(-1));
  expect([run.ok, run.result, run.steps.map(({ node }) => node)]).toEqual([
    true,
    'Order 17',
    ['place', 'check', 'done'],
  ]);
  expect(site.hits('/placed').map(({ body }) => String(body))).toEqual(['item=two+pens']);

  await page.goto(`${url}/#/workflows/orders/nodes/done`);
  await button('Remove…').click();
  await button('Remove').click();
  await sees('Removed done.');
  expect([read('orders/workflow.yaml').includes('done'), complaints]).toEqual([false, []]);
  const log = await Array.fromAsync(client.audit({ workflow: 'orders' }));
  expect(log.map(({ detail }) => detail)).toContain('Renamed the node order to place');
  await page.close();
});

test('every field of every kind of node has a control', async () => {
  const { page, field, complaints } = await openEditor('workflows/commented/new-node');
  for (const [kind, { fields }] of Object.entries(nodeKinds)) {
    await field('Kind').selectOption(kind);
    const labels = await page.locator('.edit-form :is(label, legend)').allTextContents();
    // Besides the node's fields, the form has its key and its place.
    expect(labels.length, kind).toBe(Object.keys(fields).length + 2);
  }
  expect(complaints).toEqual([]);
  await page.close();
});

test('lists, maps and groups are filled in, and each value gets its type', async () => {
  await client.createWorkflow({ name: 'nested' });
  const { page, button, field, at, sees } = await openEditor('workflows/nested/new-node');
  const within = (name, label) => page.getByRole('group', { name, exact: true }).getByLabel(label, { exact: true });
  await field('Key').fill('think');
  await field('Kind').selectOption('llm');
  for (const [index, role] of ['user', 'system'].entries()) {
    await button('Add a prompt').click();
    await within(`prompt ${index + 1}`, 'Role').selectOption(role);
    await within(`prompt ${index + 1}`, 'Content').fill(`For the ${role}:\n007`);
  }
  await button('Move prompt 2 up').click();
  await page.getByText(/^More: name/).click();
  await field('Temperature').pressSequentially('0.50');
  await field('Timeout').fill('90');
  await button('Add retry').click();
  await button('Add a tool').click();
  await sees('Each tool needs a name of its own.');
  await field('Name of tool 1').fill('look');
  await within('tool 1', 'Description').fill('Looks.');
  await button('Write a script').click();
  await button('Add the node').click();
  await at('think');
  expect(await client.source('nested')).toMatchObject({
    problems: [],
    files: ['src/scripts/think-look.js', 'workflow.yaml'],
  });
  expect((await client.source('nested')).value.nodes.think).toEqual({
    ...{ type: 'llm', temperature: 0.5, timeout: 90, retry: {} },
    prompts: ['system', 'user'].map((role) => ({ role, content: `For the ${role}:\n007` })),
    tools: { look: { description: 'Looks.', script: 'think-look.js' } },
  });
  await page.locator('.node', { hasText: 'think.look' }).click();
  await sees('This is a tool of');
  await page.close();
});

test('a save changes only what was edited, whatever else has changed on disk', async () => {
  const { page, complaints, button, sees, field, at, save } = await openEditor('workflows/commented/nodes/sign_in');
  let expected = commented;
  const isSavedWith = (before, after) =>
    expect(read('commented/workflow.yaml')).toBe((expected = expected.replace(before, after)));
  await field('Instructions').fill('Sign in with\nour account.\n');
  await save();
  isSavedWith('the account', 'our account');

  await button('Detach the script').click();
  await button('Save').click();
  await button('Save anyway').click();
  await sees('Saved.');
  isSavedWith('script: in.js # by', '# by');
  await button('Attach in.js').click();
  await save();
  expect((await client.node('commented', 'sign_in')).onScriptFailure).toBe('cancel');
  isSavedWith('    instructions', '    script: in.js\r\n    instructions');
  await field('If the script fails').selectOption('fallback');
  await page.locator('.save-bar').getByText('its model is "none"').waitFor();
  await button('Discard').click();

  await page.goto(`${url}/#/workflows/commented/nodes/count`);
  await at('count');
  await field('Name of prop 1').fill('least');
  await button('Remove prop 3').click();
  await save();
  isSavedWith(/low(.*)old: x /s, 'least$1');

  await field('Value of prop 1').fill('2.50');
  expected = expected.replace('high: 9 # at most', 'high: 10 # at most\r\n      added: theirs');
  fs.writeFileSync(path.join(root, 'commented/workflow.yaml'), expected);
  await button('Save').click();
  await sees('This has changed on disk');
  expect([read('commented/workflow.yaml'), await barriersOn(page)]).toEqual([expected, []]);
  await button('Save mine over it').click();
  await sees('Saved.');
  isSavedWith('1.50', "'2.50'");
  expect(complaints).toEqual([]);
  await page.close();

  const { revision } = await client.node('commented', 'sign_in');
  const changed = await client.changeNode('commented', 'sign_in', { revision, onScriptFailure: 'fallback' });
  expect(changed.warnings).toEqual([expect.stringContaining('its model is "none"')]);
});

test.each([
  ['an edit beside an insertion', [{ to: 'a' }], [{ to: 'b' }], [{ to: 'x' }, { to: 'a' }], [{ to: 'x' }, { to: 'b' }]],
  ['two edits of one item', [{ to: 'a' }], [{ to: 'b' }], [{ to: 'a', wait: 1 }], [{ to: 'b', wait: 1 }]],
  ['a removal and an addition', ['a', 'b'], ['b'], ['a', 'b', 'c'], ['b', 'c']],
  ['the removal of the last prop', { props: { a: 1 } }, {}, { props: { a: 1, b: 2 } }, { props: { b: 2 } }],
])('saving over another change merges %s', (_name, base, mine, theirs, both) => {
  expect(merged(base, mine, theirs)).toEqual(both);
});

test('a mistyped workflow is marked in the list, and is mended in its forms or as text', async () => {
  const { page, complaints, button, link, sees, field, at, save, type } = await openEditor('workflows');
  await link('commented').waitFor();
  await link(/mistyped.*cannot run: 2 errors/).click();
  await link('Open greet').click();
  await sees('Unknown field "nxet"');
  expect(await barriersOn(page)).toEqual([]);
  await button('Remove nxet').click();
  await field('Next 1').selectOption('done');
  await save();
  await page.locator('.node', { hasText: '1 error' }).click();
  await at('done');
  await field('Kind').selectOption('output');
  await save();
  expect((await client.run('mistyped')).steps.map(({ node }) => node)).toEqual(['greet', 'done']);

  const mended = read('mistyped/workflow.yaml');
  fs.writeFileSync(path.join(root, 'mistyped/workflow.yaml'), mended.replace('output }', 'output'));
  await link('Workflows').first().click();
  await link(/mistyped.*cannot run/).click();
  await link(/workflow.yaml, line/)
    .first()
    .click();
  await page.locator('.cm-lint-marker-error').first().waitFor();
  await type('workflow.yaml', mended);
  await page.keyboard.press('Control+s');
  await sees('Saved.');
  expect([read('mistyped/workflow.yaml'), (await client.workflow('mistyped')).errors, complaints]).toEqual([
    mended,
    undefined,
    [],
  ]);
  await page.close();
});

test('unsaved edits are named on other pages, and a reload or a sign-out asks first', async () => {
  const { page, complaints, button, link, sees, field } = await openEditor('workflows/commented/nodes/sign_in');
  await field('Instructions').fill('Not saved.');
  await link('Start a run').click();
  await sees('You have unsaved edits of');
  await button('Sign out').click();
  await Promise.all([page.waitForEvent('dialog'), page.evaluate(() => void setTimeout(() => location.reload()))]);
  // The browser words the second question itself.
  expect(complaints).toEqual(['Discard your unsaved edits of sign_in in commented?', '']);
  await link('sign_in in commented').click();
  expect(await field('Instructions').inputValue()).toBe('Not saved.');
  await page.close();
});

test('a paused run retries the node that was just edited, on its own page, and submits once', async () => {
  const before = site.hits('/placed').length;
  const { id, questions, version } = await client.run('paused');
  const { page, complaints, button, link, save, type } = await openEditor(`runs/${id}`);
  await link('Edit this node').click();

  await client.edit('paused', [{ op: 'renameNode', key: 'open', to: 'begin' }]);
  await expect(client.retryStep(id, questions[0].id)).rejects.toThrow('The node "open" is gone');
  await client.edit('paused', [{ op: 'renameNode', key: 'begin', to: 'open' }]);

  await type(
    'shared/send/send.js',
    script(`await page.getByText('Order').click(); await page.waitForURL('**/placed');`),
  );
  await save();
  await link('Retry it with your edits').click();
  await button('Run the step with the edited workflow').click();
  await button('Run it anyway').click();
  await expect.poll(async () => (await client.get(id)).ok, { timeout: 30_000 }).toBe(true);
  const { steps, version: used } = await client.get(id);
  expect([steps.map(({ node }) => node), used === version]).toEqual([['open', 'send', 'send'], false]);
  expect([
    site
      .hits('/placed')
      .slice(before)
      .map(({ body }) => String(body)),
    complaints,
  ]).toEqual([['item=kept'], []]);
  await page.close();
});
