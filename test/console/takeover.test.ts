import fs from 'node:fs';
import { afterAll, expect, inject, onTestFinished, test } from 'vitest';
import { readFolder } from '../../shared/workflow/bundle/folder.ts';
import { openApi } from '../api/server.ts';
import { inRows } from '../runs/person.ts';
import { account, startPortal } from '../sites/portal/portal.ts';
import { repository, user } from '../support/cli.ts';
import { tempFolder } from '../support/folders.ts';
import { requestOf } from '../support/runs.ts';
import { onAnAllowedPort, site } from '../support/site.ts';
import { operatorAt } from './operator.ts';
import { barriersOn, openConsole, startBrowser } from './page.ts';

const { url, key, client, profileWith } = await openApi();
const { browser, close } = await startBrowser();
afterAll(close);

async function openRun(id) {
  const opened = await openConsole(browser, `${url}/#/runs/${id}`);
  onTestFinished(() => opened.page.close());
  await opened.signIn(key);
  const shows = (status) => opened.page.getByRole('status').getByText(status, { exact: true }).waitFor();
  return { ...opened, ...operatorAt(opened.page), shows };
}

/** Where a person sees the button, found on a copy of the page. */
async function signInButtonOf(portal) {
  const copy = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  await copy.goto(portal.url);
  const { x, y, width, height } = await copy.getByRole('button', { name: 'Sign in', exact: true }).boundingBox();
  await copy.close();
  return { x: x + width / 2, y: y + height / 2 };
}

/** A stack cannot edit files, so the command that the console shows repairs a copy, which then runs there. */
async function repairByCommand(command, request) {
  const { name, machine } = inject('sharedStack');
  const folder = `${tempFolder()}/take-over`;
  fs.cpSync(`${repository}/workflows/take-over`, folder, { recursive: true });
  const args = command.replace('DIR', folder).replace('NAME', name).split(' ').slice(1);
  const { code, stderr } = await user().cli(...args, '--write');
  expect(code, stderr).toBe(0);
  const stack = await (await import('../support/stack.ts')).openSharedStack();
  return stack.start(readFolder(folder), { ...requestOf({}), ...request }, machine);
}

test('a person solves a puzzle and finishes a broken step, and after the repair the run needs nobody', async () => {
  const portal = await onAnAllowedPort((port) => startPortal({ port, delayMs: 0, hasPuzzle: true }));
  onTestFinished(portal.close);
  const profile = await profileWith({ USERNAME: account.username, PASSWORD: account.password });
  const request = { inputs: { portal: portal.url }, profile };

  const puzzled = await client.start('take-over', request);
  const { page, complaints, button, link, sees, shows, click, find, picture } = await openRun(puzzled.id);
  await sees('The portal shows a picture puzzle.');
  const disc = await find([220, 30, 30]);
  await button('Take the page').click();
  await sees('You have the page');
  await click(disc);
  await sees(`POST ${portal.url}/puzzle`);
  await button('Done, continue').click();
  await shows('completed');
  expect([(await client.get(puzzled.id)).result, portal.sessions.size]).toEqual([{ signedIn: true }, 1]);

  portal.settings.layout = 'crowded';
  const broken = await client.start('take-over', request);
  await page.goto(`${url}/#/runs/${broken.id}`);
  await page.getByRole('heading', { name: 'strict mode violation' }).waitFor();
  await picture.waitFor();
  await button('Take the page').click();
  await sees('You have the page');
  expect(await barriersOn(page)).toEqual([]);
  await click(await signInButtonOf(portal));
  await sees(`POST ${portal.url}/login`);
  await button('Run the step again').click();
  await sees('The site has already been sent something.');
  await button('Back').click();
  await button('I did this step. Go to "Signed In"').click();
  await shows('completed');
  await link('by a person').click();
  await sees("click getByRole('button', { name: 'Sign in', exact: true })");

  await link('Repair the script from what they did').click();
  let repaired;
  if (inject('sharedStack'))
    repaired = await repairByCommand(await page.getByText('--stack NAME').innerText(), request);
  else {
    await button('Propose a repair').click();
    await sees("+  await page.getByRole('button', { name: 'Sign in', exact: true }).click();");
    await button('Apply the repair').click();
    await sees('The repair is applied');
    await expect.poll(() => page.getByRole('textbox', { name: 'sign-in.js' }).innerText()).toContain("name: 'Sign in'");
    repaired = await client.start('take-over', request);
  }
  const { status, steps, modelCalls } = await client.wait(repaired.id);
  expect([status, modelCalls, steps.filter(({ error }) => error), portal.sessions.size]).toEqual([
    'completed',
    0,
    [],
    3,
  ]);
  expect(complaints).toEqual([]);
});

const hostile = '<img src=x onerror=alert(1)>';
const form = `<form id="claim" method="post" action="/filed" enctype="multipart/form-data"></form>${inRows(
  '<input form="claim" name="member">',
  '<input form="claim" name="pin">',
  `<select form="claim" name="plan"><option>Gold<option value="s">${hostile.replace('<', '&lt;')}</select>`,
  '<input form="claim" name="day" type="date">',
  '<input form="claim" name="scan" type="file">',
  '<input form="claim" name="share" type="range" value="0">',
  '<a href="/help" target="_blank" style="display:block">Help</a>',
)}<button form="claim" onclick="return confirm('${hostile}')"
  style="margin-top:900px;width:200px;height:60px;background:#0c0;border:0">File</button>`;
const row = (index) => ({ x: 20, y: index * 50 + 20 });

test('a branch is watched and taken over, and one person fills in its form while another watches', async () => {
  const gate = Promise.withResolvers();
  const portal = await site({ '/left': form, '/right': form, '/filed': form, '/gate': () => gate.promise });
  const { id } = await client.start('sides', {
    inputs: { pages: [`${portal.url}/left`, `${portal.url}/right`] },
    uploads: [{ name: 'scan.txt', content: 'A scan' }],
    profile: await profileWith({ PIN: '4711-secret' }),
  });
  const { page, complaints, button, sees, shows, click, moveTo, find } = await openRun(id);
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  const isAt = (path) => expect.poll(() => page.getByLabel("The page's address").inputValue()).toBe(portal.url + path);
  await expect.poll(() => portal.hits('/gate').length).toBe(2);
  await button('Watch live').waitFor();
  expect(requests.filter((address) => address.includes('/live'))).toEqual([]);
  await button('Watch live').click();
  await page.getByLabel('Lane or branch').selectOption({ label: `${portal.url}/right · open` });
  await isAt('/right');
  await button('Take over').click();
  await sees('Pausing before the next step');
  await button('Stop watching').click();
  gate.resolve('open');

  await sees('The run is paused before "File it".');
  await isAt('/right');
  await button('Take the page').click();
  await sees('You have the page');
  await page.reload();
  await sees('You have the page');
  await isAt('/right');
  const second = await openRun(id);
  await second.sees('Another person has the page');
  expect(await second.button('Continue with "File it"').isDisabled()).toBe(true);
  await second.page.close();

  await click(row(0));
  await page.keyboard.type('Zox');
  await page.keyboard.press('Backspace');
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Input.imeSetComposition', { text: '¨', selectionStart: 1, selectionEnd: 1 });
  await page.keyboard.insertText('ë');
  await page.context().grantPermissions(['clipboard-write']);
  await page.evaluate(() => navigator.clipboard.writeText(' 山田'));
  await page.keyboard.press('Control+v');
  await page.keyboard.press('Tab');
  await page.keyboard.press('F2');
  expect(await page.locator(':focus').innerText()).toBe('Type in the page');
  await button('PIN').click();

  const answer = async (fill) => {
    await fill();
    await button('OK').click();
    await button('OK').waitFor({ state: 'detached' });
  };
  await click(row(2));
  await answer(() => page.getByLabel('Options').selectOption({ label: hostile }));
  await click(row(3));
  await answer(() => page.getByLabel('Value').fill('2026-01-31'));
  await click(row(4));
  await answer(() => page.getByLabel("The run's files").selectOption('uploads/scan.txt'));
  await moveTo({ ...row(5), x: 10 });
  await page.mouse.down();
  await moveTo({ ...row(5), x: 400 }, { steps: 10 });
  await page.mouse.up();
  await click(row(6));
  await page.getByRole('button', { name: '/help' }).click();
  await isAt('/help');
  await button('Close this tab').click();
  await isAt('/right');
  await moveTo({ x: 600, y: 300 });
  await page.mouse.wheel(0, 2000);
  await click(await find([0, 204, 0]));
  await answer(() => page.getByRole('dialog').getByText(hostile).waitFor());

  await sees(`POST ${portal.url}/filed`);
  await button('Continue with "File it"').click();
  await button('Run it anyway').click();
  await shows('completed');
  const [filed, again] = portal.hits('/filed');
  const received = await new Response(filed.bytes, { headers: filed.headers }).formData();
  expect({ ...Object.fromEntries(received), scan: await received.get('scan').text(), again }).toEqual({
    member: 'Zoë 山田',
    pin: '4711-secret',
    plan: 's',
    day: '2026-01-31',
    scan: 'A scan',
    share: '100',
  });
  expect(complaints).toEqual([]);
});
