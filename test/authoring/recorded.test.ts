// What a recording becomes, for steps that would be slow to do in a browser.
import { expect, test } from 'vitest';
import { draftOf } from '../../shared/authoring/recorded/draft.ts';
import { readSheet } from '../../shared/authoring/recorded/row.ts';
import { stepsIn } from '../../shared/authoring/recorded/steps.ts';
import { validate } from '../../shared/workflow/validate/validate.ts';
import { bundleOf } from '../support/workflows.ts';

const origin = 'https://portal.example';
const act = (tool, more) => ({
  type: 'person.action',
  tool,
  sent: [],
  downloads: [],
  openedTab: false,
  ok: true,
  ...more,
});
const named = (role, name) => ({ role, locator: `getByRole('${role}', { name: ${JSON.stringify(name)} })` });
const fill = (name, text) => act('fill', { ...named('textbox', name), text });
const click = (name, more = {}) => act('click', { ...named('button', name), ...more });
const submit = (name) => click(name, { sent: [`POST ${origin}/`] });
const page = (path, heading) => ({ type: 'person.page', url: origin + path, marks: [['heading', heading]] });
const wait = (text, isNew = true) => ({
  type: 'person.pointed',
  purpose: 'wait',
  frame: '',
  text,
  content: text,
  isNew,
});

async function drafted(csv, events, { plan = {}, passwords = {}, credentials = {} } = {}) {
  const { columns = [], name: file } = csv ? await readSheet(Buffer.from(csv), 'rows: all.csv') : {};
  const steps = stepsIn([page('/', 'Start'), ...events]).map((step) => ({ ...step, password: passwords[step.id] }));
  const target = { id: 'job', url: `${origin}/`, file };
  const draft = draftOf(
    { target, steps, columns, inputs: {}, profile: 'job', credentials, namesProfile: true },
    plan,
    true,
  );
  if (draft.problems.length === 0)
    expect(validate(bundleOf(draft.files), { selectorProblem: () => undefined }).problems).toEqual([]);
  return { ...draft, text: Object.values(draft.files).join('\n') };
}

test('columns are found in other formats, in longer texts and in names, and other text stays text', async () => {
  const { text, warnings, sentRow } = await drafted(
    'Qty;Order no. (ours);Due;Price;Price again\n1;B-77;25.01.2026;1.200,50;1.200,50\n1;B-78;01.02.2026;3,00;4,00\n',
    [
      click('Open B-77'),
      fill('Address 1', "Room 1 ##PASSWORD## ${x} '"),
      fill('Due', '01/25/2026'),
      fill('Price', '1200.50'),
      submit('Save'),
      page('/done', 'Done'),
      wait('Order B-77 (no. 12) is saved.'),
    ],
    { plan: { nodes: { 4: { role: 'submit' } } } },
  );
  expect(text).toContain('name: `Open ${args.item.orderNoOurs}`');
  expect(text).toContain(`{ name: 'Address 1' }).fill("Room 1 \\u{23}#PASSWORD## \${x} '")`);
  expect(text).toContain("reformatDate(args.item.due, 'YMD', 'MM/DD/YYYY')");
  expect(text).toContain("reformatNumber(args.item.price, { from: ',', point: '.', decimals: 2 })");
  expect(text).toContain(String.raw`getByText(/^\s*Order\s+.+\s+\(no\.\s+.+\s+is\s+saved\./)`);
  expect(sentRow).toMatchObject({ key: 'B-77', isConfirmed: true });
  expect(warnings.join('\n')).toMatch(/“Address 1” may stand for the column "Qty"[^]*"Price" or "Price again"/);
});

test('a node that sends is not idempotent unless a later one is marked, and old text is no confirmation', async () => {
  const { nodes, warnings, sentRow, text } = await drafted('id\nX-1\n', [
    fill('Id', 'X-1'),
    submit('Save'),
    wait('Start', false),
  ]);
  expect(nodes).toMatchObject([{ key: 'save', role: 'submit', isConfirmed: false }]);
  expect(text).not.toContain('idempotent');
  expect(warnings[0]).toContain('waits for no confirmation');
  expect(sentRow.isConfirmed).toBe(false);
});

test('a password replaces no stored one, and is not written where it was typed as text', async () => {
  const events = [
    fill('User', 'admin-7'),
    fill('Password', '[hidden]'),
    submit('Go'),
    page('/2', 'Code'),
    fill('Code', '[hidden]'),
    submit('Go'),
    page('/in', 'Home'),
    click('Report'),
  ];
  const passwords = { 1: { value: 'admin-7', origin }, 3: { value: '123456', origin, isCode: true } };
  const { text, credentials, nodes, warnings } = await drafted('', events, {
    passwords,
    credentials: { PASSWORD: { value: 'other' } },
  });
  expect(credentials).toEqual({ PASSWORD_2: { value: 'admin-7', origins: [origin] } });
  expect(text.match(/##\w+##|admin-7|123456/g)).toEqual(['##PASSWORD_2##', '##PASSWORD_2##', '##CODE##']);
  expect(nodes.map(({ role, steps }) => [role, steps.length])).toEqual([
    ['setup', 5],
    ['repeatable', 1],
  ]);
  expect(warnings).toEqual([expect.stringContaining('profile set job CODE --totp')]);

  const leaky = await drafted('', [fill('Note', 'It is admin-7'), events[1]], { passwords });
  expect([leaky.files, leaky.problems]).toEqual([{}, [expect.stringContaining('has a password in it')]]);
});
