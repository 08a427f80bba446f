// How long a key that is pressed in the console takes to show in the console's picture of the page, under `serve`.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { operatorAt } from '../console/operator.ts';
import { openConsole, startBrowser, startServing } from '../console/page.ts';
import { listen } from '../sites/server.ts';
import { inARow, workflowFiles } from '../support/workflows.ts';
import { report, scratchFolder } from './report.ts';

const keys = 41;
// Each key turns the lamp from black to white or back, so one pixel tells which key a picture is from.
const form = `<!doctype html><body style="margin:0"><div id="lamp" style="height:40px;background:#000"></div>
  <input id="name" style="width:600px;height:40px" oninput="lamp.style.background = value.length % 2 ? '#fff' : '#000'">
  ${Array.from({ length: 30 }, (_, index) => `<label>Field ${index} <input id="field-${index}"></label>`).join(' ')}`;
const site = await listen((_request, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(form));

const folder = scratchFolder();
const open = async ({ page }) => {
  await page.goto(dictionary.site);
  if (dictionary.showsCredential) await page.fill('#field-0', '##PIN##');
};
const nodes = inARow({ open: { run: open }, type: { type: 'ask', question: 'Type.', takeover: true } });
for (const [file, text] of Object.entries(workflowFiles({ nodes }))) {
  fs.mkdirSync(`${folder}/typing/${file.replace(/[^/]*$/, '')}`, { recursive: true });
  fs.writeFileSync(`${folder}/typing/${file}`, text);
}
const { browser, close } = await startBrowser();

/** Runs in the console, and resolves with the time from the next key to the frame that shows the lamp changed. */
function timeNextKey() {
  const canvas = document.querySelector('.viewport canvas');
  const isLit = () => canvas.getContext('2d').getImageData(20, 20, 1, 1).data[0] > 128;
  const wasLit = isLit();
  window.shown = new Promise((resolve) => {
    const onKey = ({ timeStamp }) => {
      const check = () => (isLit() === wasLit ? requestAnimationFrame(check) : resolve(performance.now() - timeStamp));
      check();
    };
    addEventListener('keydown', onKey, { once: true });
  });
}

const credential = { STEPWRIGHT_CREDENTIAL_PIN: '4711-secret' };
const cases = {
  'in a run with no credential': [{}, false],
  'with a credential in the run': [credential, false],
  'with a credential on the page': [credential, true],
};
for (const [name, [environment, showsCredential]] of Object.entries(cases)) {
  const settings = { STEPWRIGHT_HOME: `${folder}/home`, ...environment };
  const { url, key, client, stop } = await startServing(`${folder}/typing`, settings);
  const { id } = await client.run('typing', { inputs: { site: site.url, showsCredential } });
  const { page, signIn, button, sees } = await openConsole(browser, `${url}/#/runs/${id}`);
  await signIn(key);
  const { find, click } = operatorAt(page);
  await find([0, 0, 0]);
  await button('Take the page').click();
  await sees('You have the page');
  await click({ x: 20, y: 60 });
  await sleep(2000);

  const times = [];
  for (let count = 0; count < keys; count++) {
    // The pauses vary, so that keys do not fall in step with any timer.
    await sleep(100 + Math.random() * 300);
    await page.evaluate(timeNextKey);
    await page.keyboard.press('a');
    times.push(await page.evaluate('shown'));
  }
  report(`From a key to its picture, ${name}, in ms`, '', times, { atMost: 250, digits: 0 });
  await page.close();
  await client.cancel(id);
  await stop();
}
await Promise.all([close(), site.close()]);
