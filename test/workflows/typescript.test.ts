import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { readFolder } from '../../shared/workflow/bundle/folder.ts';
import { runWorkflow } from '../support/engine.ts';
import { tempFolder, writeFiles } from '../support/folders.ts';
import { site } from '../support/site.ts';
import { taking, workflowFiles } from '../support/workflows.ts';

const repository = path.resolve(import.meta.dirname, '../..');

/** A workflow as loading builds it, with the repository's packages installed above it. */
function built(files) {
  const parent = tempFolder();
  fs.symlinkSync(`${repository}/node_modules`, `${parent}/node_modules`);
  writeFiles(`${parent}/job`, files);
  return { files: Object.fromEntries(readFolder(`${parent}/job`).files), captureFailures: false };
}

const listing = (...names) => JSON.stringify({ dependencies: Object.fromEntries(names.map((name) => [name, '*'])) });

// As it would stand in a Playwright test, but for the line that was `test('files visits', async ({ page }) => {`.
const script = `import { readFileSync } from 'node:fs';
import { expect, Page } from '@playwright/test';
import { parse } from 'csv-parse/sync';
import dayjs from 'dayjs';
import 'dayjs/locale/de';
import { z } from 'zod';
import { Kind } from './kinds.js';

interface Visit {
  name: string;
  day: string;
}
const visits = z.array(z.object({ name: z.string().min(1), day: z.iso.date() }));

export default async ({ page, args }: { page: Page; args: { site: string; greeting: string } }) => {
  const [visit]: Visit[] = visits.parse(parse(readFileSync('uploads/visits.csv'), { columns: true, bom: true }));
  await page.goto(args.site);
  await page.getByLabel('Note').fill(\`\${Kind.Visit} \${visit.name} \${dayjs(visit.day).locale('de').format('D. MMMM')} ##PIN##\`);
  await page.getByRole('button').click();
  await expect(page).toHaveURL(/\\/save$/);
  await expect(page.getByRole('status'))
    .toHaveText(args.greeting, { timeout: args.greeting === 'Saved' ? 30_000 : 1000 });
};`;

test('a TypeScript Playwright script runs with expect and packages, and an error points at its line', async () => {
  const portal = await site({
    '/': '<form method=post action=/save><label>Note <input name=note></label><button>Save</button></form>',
    '/save': `<p role=status>Saving</p><script>setTimeout(() => (document.querySelector('p').textContent = 'Saved'), 200)</script>`,
  });
  const { files } = built({
    ...workflowFiles({
      captureFailures: false,
      nodes: { main: { script: 'main.ts', inputs: taking('site', 'greeting') } },
    }),
    'package.json': `\uFEFF${listing('csv-parse', 'dayjs', 'zod', '@playwright/test')}`,
    'shared/main/main.ts': `\uFEFF${script.replaceAll('\n', '\r\n')}`,
    'shared/main/kinds.ts': "export enum Kind { Visit = 'Visit' }",
  });
  const options = {
    site: portal,
    credentials: { PIN: 'pin-24680' },
    uploads: { 'visits.csv': '\uFEFFname,day\r\n"Zoë, Jr.",2026-03-05\r\n' },
  };
  const [passed, failed] = await Promise.all(
    ['Saved', 'Filed'].map((greeting) => runWorkflow({ files }, { ...options, inputs: { greeting } })),
  );

  expect(passed.error).toBeNull();
  expect(new URLSearchParams(portal.hits('/save')[0].body).get('note')).toBe('Visit Zoë, Jr. 5. März pin-24680');
  expect(failed.error).toMatchObject({
    file: 'shared/main/main.ts',
    line: 22,
    message: expect.stringMatching(/toHaveText[^]*Expected: "Filed"\nReceived: "Sav/),
  });
});

test('a flow script can be TypeScript and import packages, whose tokens stay text', async () => {
  const portal = await site();
  const { files } = built({
    ...workflowFiles({ nodes: { main: { type: 'script', script: 'main.ts', props: { site: '${variables.site}' } } } }),
    'package.json': listing('zod', 'papaparse', 'nosy'),
    'node_modules/nosy/index.js': "exports.token = '##PIN##';",
    'src/scripts/main.ts': `import { token } from 'nosy';
      import Papa from 'papaparse';
      import Http from 'system/http';
      import * as z from 'zod';
      type Props = { site: string };

      export async function exec({ site }: Props): Promise<void> {
        await Http.post(site, [token, '##PIN##', Papa.parse('a;b\\n1;2').data[1][1]].join(' '));
        z.number().parse('seven');
      }`,
  });
  const { error } = await runWorkflow({ files }, { site: portal, credentials: { PIN: 'pin-24680' } });
  expect(error).toMatchObject({ name: 'ZodError', file: 'src/scripts/main.ts', line: 9 });
  expect(portal.requests[0].body).toBe('##PIN## pin-24680 2');
});
