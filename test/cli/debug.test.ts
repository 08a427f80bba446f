import fs from 'node:fs';
import { expect, test } from 'vitest';
import { user, workflowFolder } from '../support/cli.ts';
import { writeFiles } from '../support/folders.ts';
import { site } from '../support/site.ts';
import { inARow, output } from '../support/workflows.ts';

test('a broken selector at step 9 of 12 is fixed under --debug, and steps 1 to 8 do not run again', async () => {
  const portal = await site({ '/form': '<input id=note><button id=send>Send</button>' });
  const visiting = (step, more = '') => ({
    run: `module.exports = async ({ page }) => { await page.request.get('${portal.url}/${step}'); ${more} };`,
  });
  const nodes = Object.fromEntries(
    Array.from({ length: 12 }, (_, index) => [`step_${index + 1}`, visiting(index + 1)]),
  );
  nodes.step_8 = visiting(8, `await page.goto('${portal.url}/form'); await page.fill('#note', 'typed at 8');`);
  nodes.step_9 = {
    run: "module.exports = async ({ page }) => {\n  await page.click('#submit', { timeout: 50 });\n  return { note: await page.inputValue('#note') };\n};",
  };
  // The run's time is shorter than this test.
  const folder = workflowFolder({ timeout: 1, nodes: inARow(nodes) });
  const { child, output, done } = user({ STEPWRIGHT_CREDENTIAL_PIN: 'pin-24680' }).start(
    ['run', folder, '--debug', '--json', '--allow-host', portal.host],
    { stdin: null },
  );
  const type = async (line, reply) => {
    const seen = output.stderr.length;
    child.stdin.write(`${line}\n`);
    await expect.poll(() => output.stderr.slice(seen)).toContain(reply);
  };

  await type('', 'shared/step_9/script.js:2');
  await type('.snapshot', 'button "Send"');
  await type("await page.getByRole('button').getAttribute('id')", '"send"');
  await type(
    "await page.evaluate((pin) => (document.title = pin), '##PIN##'); return [await page.title(), typeof process]",
    '"##PIN##",\n  "undefined"',
  );
  await type('page.nothing()', 'TypeError');
  const workflow = fs.readFileSync(`${folder}/workflow.yaml`);
  writeFiles(folder, { 'workflow.yaml': 'nodes: [' });
  await type('.retry', 'workflow.yaml:1');
  writeFiles(folder, {
    'workflow.yaml': workflow,
    'shared/step_9/script.js': nodes.step_9.run.replace("'#submit', { timeout: 50 }", "'#send'"),
  });
  child.stdin.write('.retry\n');

  const { code, json } = await done;
  expect([code, json.variables.note, json.steps.length, json.steps[8]]).toMatchObject([
    0,
    'typed at 8',
    13,
    { to: 'step_9', via: 'retry' },
  ]);
  expect(portal.requests.map(({ path }) => path).filter((path) => /\d/.test(path))).toEqual(
    [1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12].map((step) => `/${step}`),
  );
});

test('with nothing more on stdin, the failure takes its course', async () => {
  const folder = workflowFolder({ nodes: { main: { exec: () => JSON.parse(''), error: 'end' }, end: output } });
  expect(await user().cli('run', folder, '--debug')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Paused at main'),
  });
});
