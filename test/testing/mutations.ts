// For each example, an edit that makes a script send a value in the wrong field, and what its test must then report.
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { runSavedTests } from '../../shared/testing/index.ts';
import { repository } from '../support/cli.ts';
import { tempFolder } from '../support/folders.ts';

const swap = (one, other) => (source) =>
  source
    .split(one)
    .map((part) => part.replaceAll(other, one))
    .join(other);
const signIn = [swap("'User name'", "'Password'"), '+ username: "##PASSWORD##"'];
const claim = swap("'Claim number'", "'Member id'");

export const mutations = {
  'fetch-invoices': ['shared/list_invoices/list.js', ...signIn],
  'file-claims': ['shared/fill_claim/fill.js', claim, '+ member: "C-1003"'],
  'monthly-invoices': ['shared/fetch/fetch.js', swap("'Kundennummer'", "'Passwort'"), '+ passwort: "K2"'],
  'nightly-claims': ['shared/fill_claim/fill.js', claim, '+ member: "N-1001"'],
  'open-balance': ['src/scripts/add-up.js', swap('cents - paidCents', 'cents - cents'), '+ response.owedCents: 0'],
  'sign-in-with-code': ['shared/enter_code/enter.js', swap("'Code'", "'User name'"), '+ code: ""'],
  'signed-calls': [
    'src/scripts/fetch-claim.js',
    swap('stringify({ id })', 'stringify({ member: id })'),
    '+ member: "C-1001"',
  ],
  'take-over': ['shared/sign_in/sign-in.js', ...signIn],
};

export async function expectOnlyTheRightFieldToPass(example) {
  const [script, mutate, line] = mutations[example];
  const folder = path.join(tempFolder(), example);
  fs.cpSync(path.join(repository, 'workflows', example), folder, { recursive: true });
  expect(await runSavedTests(folder)).toEqual([expect.objectContaining({ status: 'passed', differences: [] })]);

  fs.writeFileSync(path.join(folder, script), mutate(fs.readFileSync(path.join(folder, script), 'utf8')));
  const [{ status, differences }] = await runSavedTests(folder);
  expect([status, differences.flatMap(({ lines }) => lines)]).toEqual(['failed', expect.arrayContaining([line])]);
}
