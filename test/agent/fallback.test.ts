import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { SourceDocument } from '../../shared/workflow/parse/document.ts';
import { readFolder } from '../../shared/workflow/bundle/folder.ts';
import { resultsIn } from '../runs/jobs.ts';
import { claimsClerk } from '../sites/model/claims-clerk.ts';
import { take } from '../sites/model/model.ts';
import { account, startPortal } from '../sites/portal/portal.ts';
import { runWorkflow } from '../support/engine.ts';
import { model, runWithModel } from '../support/model.ts';
import { onAnAllowedPort, site } from '../support/site.ts';
import { output, taking, to } from '../support/workflows.ts';

test('the model gets the error, the JSDoc, the arguments and what the script had done', async () => {
  const portal = await site({
    '/': '<form method=post action=/pay><label>Sum <input name=sum></label><button>Pay</button></form>',
  });
  const run = `/** @param {string} args.sum - In euros. */
    module.exports = async ({ page, args }) => {
      dictionary.lost = true;
      await page.goto(args.site);
      await page.getByLabel('Sum').fill(args.sum);
      await page.getByRole('button').click();
      await page.waitForURL('**/pay');
      page.click('#late').catch(() => {});
      await page.innerText('#receipt', { timeout: 300 });
    };`;
  const nodes = {
    main: { run, inputs: taking('site', 'sum'), instructions: 'Pay {{.sum}}.', transitions: to('end') },
    end: output,
  };
  const { turns, steps, dictionary, events } = await runWithModel(
    [take('end')],
    { nodes },
    { site: portal, inputs: { sum: '12.50' } },
  );

  for (const told of [
    'Pay 12.50.',
    'In euros.',
    '"sum": "12.50"',
    `fill getByLabel('Sum') "12.50": done`,
    "click getByRole('button'): done",
    "click locator('#late'): cut off",
    "innerText locator('#receipt'): failed",
    `POST ${portal.url}/pay`,
    'TimeoutError',
  ])
    expect(turns[0].task).toContain(told);
  expect(steps[0]).toMatchObject({
    to: 'end',
    via: 'model',
    fellBack: true,
    modelCalls: 1,
    error: { name: 'TimeoutError', line: 9 },
  });
  expect(dictionary.lost).toBeUndefined();
  expect(
    events
      .map(({ type }) => type)
      .filter((type) => type !== 'model.page' && type !== 'browser.opened')
      .slice(2, 7),
  ).toEqual(['step.fallback', 'model.started', 'model.call', 'model.action', 'step.completed']);
});

test('on the changed portal the claims example falls back, and files each claim once', async () => {
  const portal = await onAnAllowedPort((port) => startPortal({ port, delayMs: 0, layout: 'crowded' }));
  onTestFinished(portal.close);
  const clerk = await model(claimsClerk);
  const files = Object.fromEntries(readFolder('workflows/file-claims').files);
  files['workflow.yaml'] += `model: ${clerk.name}\n`;
  const { claims } = new SourceDocument('claims.yaml', fs.readFileSync('workflows/file-claims/claims.yaml')).value;
  const credentials = { USERNAME: account.username, PASSWORD: account.password };
  const record = await runWorkflow(
    { files },
    { allow: [portal.host], model: clerk, credentials, inputs: { portal: portal.url, claims } },
  );

  expect(portal.received.map(({ id, member, status }) => [id, member, status])).toEqual([
    ['C-1001', '004217', 'filed'],
    ['C-1002', '009930', 'rejected'],
    ['C-1003', '000358', 'filed'],
  ]);
  expect(resultsIn(await record.download('results.csv'))).toMatchObject([
    { status: 'done', reference: 'R1001' },
    { status: 'rejected' },
    { status: 'done', reference: 'R1003' },
  ]);
  expect(new Set(record.steps.filter(({ fellBack }) => fellBack).map(({ node }) => node))).toEqual(
    new Set(['sign_in', 'fill_claim', 'submit_claim', 'save_receipt']),
  );
  expect(record.files.map(({ path }) => path)).toEqual(expect.arrayContaining(['R1001.pdf', 'R1003.pdf']));
  expect(record.modelCalls).toBe(clerk.turns.length);
  for (const { raw } of clerk.turns) expect(raw).not.toMatch(/demo-clinic|c0rrect/);
});
