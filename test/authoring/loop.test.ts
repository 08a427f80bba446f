import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { startPortal } from '../sites/portal/portal.ts';
import { user } from '../support/cli.ts';
import { writeFiles } from '../support/folders.ts';
import { model, settingsFor } from '../support/model.ts';
import { asReceived, claims, clerk, instructionsOnly } from './claims.ts';

test('two runs with the model become scripts, and after a redesign one fallback repairs them', async () => {
  const portal = await startPortal({ delayMs: 0 });
  onTestFinished(portal.close);
  const { cli, cwd } = user({
    ...portal.credentials,
    ...settingsFor(await model(clerk)),
    STEPWRIGHT_ALLOW_HOSTS: portal.host,
  });
  writeFiles(cwd, { 'job/workflow.yaml': `\uFEFF${instructionsOnly.replaceAll('\n', '\r\n')}` });
  const flagsFor = (claim) => [
    '--input',
    `portal=${portal.url}`,
    '--input',
    `claim=${JSON.stringify(claim)}`,
    '--json',
  ];
  const run = async (claim) => (await cli('run', 'job', ...flagsFor(claim))).json;
  const states = async () => (await cli('suggest', 'job', '--json')).json;
  const read = (file) => fs.readFileSync(`${cwd}/job/${file}`, 'utf8');

  await run(claims.first);
  expect(await cli('script', 'job', 'file')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('1 of the 2 times'),
  });
  expect(fs.readdirSync(`${cwd}/job`)).toEqual(['workflow.yaml']);
  await run(claims.tooHigh);
  expect(await states()).toMatchObject([
    { state: 'ready', saves: { modelCalls: 3 } },
    { state: 'ready', saves: { modelCalls: 5, ms: expect.any(Number) } },
  ]);

  for (const node of ['sign_in', 'file']) expect((await cli('script', 'job', node)).code).toBe(0);
  await expect(
    read('shared/sign_in/script.js') + read('shared/file/script.js') + read('workflow.yaml').replace(/\r|\uFEFF/g, ''),
  ).toMatchFileSnapshot('written.txt');
  expect(read('workflow.yaml')).toMatch(/^\uFEFF([^\n]*\r\n)+$/);
  expect(await cli('script', 'job', 'file')).toMatchObject({ code: 2, stderr: expect.stringContaining('--force') });

  expect(await run(claims.odd)).toMatchObject({ modelCalls: 0, outcome: 'filed', result: 'R1003' });
  expect(await run(claims.oddAndTooHigh)).toMatchObject({
    modelCalls: 0,
    outcome: 'rejected',
    result: { reason: expect.stringContaining('prior approval') },
  });
  expect(portal.received).toMatchObject(Object.values(claims).map(asReceived));

  // A name that is gone takes Playwright 30 seconds to miss.
  for (const file of ['shared/sign_in/script.js', 'shared/file/script.js']) {
    writeFiles(`${cwd}/job`, {
      [file]: read(file).replace('=> {\n', '$&  page.setDefaultTimeout(6000); // by hand\n'),
    });
  }
  portal.settings.layout = 'renamed';
  expect((await run({ ...claims.first, id: 'C-5' })).steps).toMatchObject([{ fellBack: true }, { fellBack: true }, {}]);
  expect(await states()).toMatchObject([{ state: 'falls_back' }, { state: 'falls_back', fallbacks: 1 }]);

  const before = read('shared/file/script.js');
  const { stdout: diff } = await cli('script', 'job', 'file', '--repair');
  expect(read('shared/file/script.js')).toBe(before);
  expect(diff.match(/^\+ .*/gm)).toEqual(
    ['Insured person’s number', 'Total charge', 'Send to payer'].map((name) => expect.stringContaining(name)),
  );
  await cli('script', 'job', 'sign_in', '--repair', '--write');
  const verified = await cli(
    'script',
    'job',
    'file',
    '--repair',
    '--write',
    '--verify',
    ...flagsFor({ ...claims.odd, id: 'C-6' }),
  );
  expect(verified).toMatchObject({
    code: 0,
    json: { modelCalls: 0, result: 'R1006' },
    stderr: expect.stringMatching(/acts on the real site[^]*\nRun [^]*Verified/),
  });
  expect(portal.received.slice(4).map(({ id }) => id)).toEqual(['C-5', 'C-6']);
  expect(read('shared/file/script.js')).toContain('// by hand');
});
