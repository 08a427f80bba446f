import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { claims, clerk, instructionsOnly } from '../authoring/claims.ts';
import { navigate, startModel, take } from '../sites/model/model.ts';
import { startPortal } from '../sites/portal/portal.ts';
import { keenFiles, start } from '../support/keen.ts';
import { inARow, workflowFiles } from '../support/workflows.ts';
import { barriersOn, openConsole, startBrowser, startServing } from './page.ts';

const attack = `"'><img src=x onerror=alert(1) class=planted>`;
const workflows = {
  claims: { 'workflow.yaml': instructionsOnly },
  keen: {
    ...keenFiles(
      { Project: { startNode_1: start('scriptNode_1'), scriptNode_1: { label: 'Greet', value: 'greet.js' } } },
      'flow',
    ),
    'src/scripts/greet.js': `import Settings from 'system/settings';
      export const exec = () => [...Settings.getMany('word', 'to'), flowContext.sessionId].join(' ');`,
    'stepwright.yaml': 'settings: { word: Hello, to: all }',
  },
  hostile: workflowFiles({
    title: `title ${attack}`,
    description: `about ${attack}`,
    inputs: { type: 'object', properties: { text: { type: 'string', title: `label ${attack}`, description: attack } } },
    nodes: inARow({
      write: {
        name: `name ${attack}`,
        description: attack,
        props: { kept: 'five' },
        exec: () => {
          Log.info(`log ${dictionary.text}`);
          Chat.writeOut(`chat ${dictionary.text}`);
          Files.writeFileSync(`downloads/${dictionary.text}.html`, dictionary.text);
          return { [dictionary.text]: dictionary.text };
        },
      },
      think: { instructions: attack, next: undefined, transitions: [{ to: 'ask', description: attack }] },
      ask: { type: 'ask', question: 'question ${variables.text}' },
      fail: { exec: () => Promise.reject(new Error(`error ${dictionary.text}`)) },
    }),
  }),
};

const home = fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'sw-test-'));
const fileOf = (name, file = 'workflow.yaml') => path.join(home.path, 'workflows', name, file);
for (const [name, files] of Object.entries(workflows)) {
  for (const [file, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(fileOf(name, file)), { recursive: true });
    fs.writeFileSync(fileOf(name, file), content);
  }
}
const portal = await startPortal();
const hostileReplies = [navigate(`model ${attack}`), take('ask', { summary: `summary ${attack}` })];
const model = await startModel((turn) => (turn.node === 'think' ? hostileReplies.shift() : clerk(turn)));
const { url, key, client, stop } = await startServing(`${home.path}/workflows`, {
  ...portal.credentials,
  STEPWRIGHT_HOME: home.path,
  STEPWRIGHT_MODEL: model.name,
  STEPWRIGHT_MODEL_URL: `${model.url}/v1`,
});
const { browser, close } = await startBrowser();
afterAll(async () => {
  await Promise.all([close(), stop(), portal.close(), model.close()]);
  home.remove();
});

test('a script is shown and attached, and an edit is validated, keeps comments and survives a conflict', async () => {
  const { page, complaints, button, sees, signIn } = await openConsole(
    browser,
    `${url}/#/workflows/claims/nodes/sign_in`,
  );
  const file = (claim) => client.run('claims', { inputs: { portal: portal.url, claim } });
  await signIn(key);
  await button('Script this node').click();
  await page.getByRole('alert').waitFor();
  await Promise.all([file(claims.first), file(claims.tooHigh)]);
  await button('Script this node').click();
  await page.locator('.diff', { hasText: '##PASSWORD##' }).waitFor();
  expect(fs.existsSync(fileOf('claims', 'shared'))).toBe(false);
  expect(await barriersOn(page)).toEqual([]);
  await button('Attach this script').click();
  await sees('The script is attached, in shared/sign_in/script.js');
  expect(await page.getByLabel('If the script fails').inputValue()).toBe('fallback');
  const { steps, outcome } = await file({ ...claims.first, id: 'C-9' });
  expect([outcome, steps[0].modelCalls ?? 0]).toEqual(['filed', 0]);

  const read = () => fs.readFileSync(fileOf('claims'), 'utf8');
  await page.getByLabel('If the script fails').selectOption('cancel');
  await button('Detach the script').click();
  await button('Save').click();
  await button('Script this node').click();
  await button('Attach this script').click();
  await sees('The script is attached, in shared/sign_in/script-2.js');
  expect([fs.readdirSync(fileOf('claims', 'shared/sign_in')), read()]).toEqual([
    ['script-2.js', 'script.js'],
    expect.stringContaining('onScriptFailure: cancel'),
  ]);

  await page.getByLabel('Instructions').fill('Mine.');
  fs.writeFileSync(fileOf('claims'), read().replace('Sign in at', 'Theirs at'));
  await button('Save').click();
  await sees('This has changed on disk');
  expect([await page.getByLabel('Instructions').inputValue(), read()]).toEqual([
    'Mine.',
    expect.stringContaining('Theirs'),
  ]);
  await button('Save mine over it').click();
  await sees('Saved.');
  for (const kept of ['Mine.', 'onScriptFailure: cancel', '# First things first.', '# always', '# never the live one'])
    expect(read()).toContain(kept);

  const before = read();
  await page.goto(`${url}/#/workflows/claims/nodes/file`);
  await page.getByRole('heading', { name: 'file', exact: true }).waitFor();
  await page.getByLabel('Instructions').fill('');
  await button('Save').click();
  await page.getByRole('alert').getByText('instructions').waitFor();
  expect([read(), complaints]).toEqual([before, []]);
  await page.close();
});

test('a Keen node is read-only, with the reason, and a run takes a session id and settings', async () => {
  const { page, button, signIn } = await openConsole(browser, `${url}/#/workflows/keen/nodes/scriptNode_1`);
  await signIn(key);
  await page.getByText("A Keen project is edited in Keen's own editor.").waitFor();
  expect([await page.getByLabel('Script path').isDisabled(), await button('Save').count()]).toEqual([true, 0]);

  await page.getByRole('link', { name: 'Start a run' }).click();
  await page.getByLabel('Session id').fill('s1');
  await page.getByLabel('Settings').fill('{"to": "you"}');
  await button('Start').click();
  await page.waitForURL(/#\/runs\//);
  await expect.poll(async () => (await client.get(page.url().split('/').at(-1))).response).toBe('Hello you s1');
  await expect(
    client.start('claims', { inputs: { portal: portal.url, claim: claims.first }, settings: { a: 1 } }),
  ).rejects.toThrow('Only a Keen project');
});

test('hostile text is shown as text in every view', async () => {
  const { page, complaints, button, link, sees, signIn } = await openConsole(browser, url);
  const shows = async (...places) => {
    for (const place of places) await sees(`${place} ${attack}`);
    expect([await page.locator('.planted').count(), complaints, await barriersOn(page)]).toEqual([0, [], []]);
  };
  await signIn(key);
  await shows('title', 'about');
  await link('hostile').click();
  await shows('name');
  await page.locator('.node').first().click();
  await button('Add a prop').click();
  await page.getByLabel('Name of prop 2').fill('added');
  await page.getByLabel('Value of prop 2').fill(attack);
  await button('Save').click();
  await sees('Saved.');
  expect((await client.node('hostile', 'write')).props).toEqual({ kept: 'five', added: attack });

  await link('Start a run').click();
  await page.getByLabel(`label ${attack}`).fill(attack);
  await button('Start').click();
  await page.getByLabel(`question ${attack}`).fill(attack);
  await button('Answer').click();
  const step = (index) => page.locator('.timeline > li > a').nth(index).click();
  await button('Resume…').waitFor();
  await step(0);
  await shows('error', 'log', 'chat', 'summary');
  await step(1);
  await shows('model');
  await link('Files').click();
  await sees(`${attack}.html`);
  await link('Data').click();
  await shows();
  await page.close();
});
