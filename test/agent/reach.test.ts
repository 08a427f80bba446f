import { expect, test } from 'vitest';
import { isSameText } from '../../shared/agent/same-text.ts';
import { refOf, sentTo } from '../sites/board.ts';
import { call, click, fill, navigate, take } from '../sites/model/model.ts';
import { runWithModel } from '../support/model.ts';
import { site } from '../support/site.ts';

const agent = (instructions = 'Work.') => ({ nodes: { main: { instructions } } });
const saying = (...texts) => texts.map((text) => expect.stringContaining(text));

test.each([
  ['5551234567', '(555) 123-4567', true],
  ['5551234567', '+1 555 123 4567', true],
  ['555.123.4567', '5551234567', true],
  ['1234.5', '$1,234.50', true],
  ['1234.5', '1.234,50 €', true],
  ['de89370400', 'DE89 3704 00', true],
  ['2026-03-01', '03/01/2026', true],
  ['2026-03-01', 'Mar 1, 2026', true],
  ['3/1/26', '03/01/2026', true],
  ['123456789', '***-**-6789', true],
  ['4711', '****', true],
  ['4711', '***', false],
  ['12.5', '125', false],
  ['500', '5.00', false],
  ['-5', '5', false],
  ['5', '15', false],
  ['123456', '1', false],
  ['Müller', 'Mller', false],
  ['01/02/2026', '02/01/2026', false],
  ['2026-03-01', '2026-01-03', false],
  ['Ada', '', false],
  ['', 'Ada', false],
])('a field that was given %j and shows %j has only reformatted it: %s', (entered, shown, isSame) => {
  expect(isSameText(entered, shown)).toBe(isSame);
});

test('a fill says what the field made of it, and a credential in boxes reaches the site and not the model', async () => {
  const boxes = [...'ABCDEF'].map(
    (name) => `<input name=${name} aria-label=${name} maxlength=1 oninput="this.nextElementSibling.focus()">`,
  );
  const portal = await site({
    '/': `<h1>Step 4</h1><form method=post action=/sent><input aria-label=Digits oninput="value = value.replace(/\\D/g, '')">
      <input aria-label=Late oninput="setTimeout(() => (value = ''))"><input aria-label=Upper oninput="value = value.toUpperCase()">
      <input aria-label=Picker name=day onkeydown="return false"><input aria-label=Other value=4><input aria-label=Whole name=whole>${boxes.join('')}<button>Go</button></form>`,
  });
  const replies = [
    navigate(portal.url),
    fill('Digits', '12.5'),
    fill('Late', 'Ada'),
    [fill('Upper', 'ada'), fill('A', '##CODE##'), call('type', { on: 'textbox "Whole"', text: '##CODE##' })],
    call('type', { text: 'x' }),
    call('press', { on: 'heading', key: 'Backspace' }),
    [click('textbox "Other"'), call('type', { text: '##CODE##' })],
    call('type', { on: 'textbox "Other"', text: 'a\n' }),
    [fill('Picker', '1 May'), call('type', { on: 'textbox "Other"', text: '##BOUND##' })],
    click('button "Go"'),
    take(),
  ];
  const credentials = { CODE: '481516', BOUND: { value: 'for-another-site', origins: ['https://portal.example'] } };
  const { turns, actions } = await runWithModel(replies, agent('Use ##CODE## and ##BOUND##.'), {
    site: portal,
    credentials,
  });

  expect(turns.at(-1).results.slice(1, -1)).toEqual([
    ...saying('did not take the text. It shows "125"', 'did not take the text. It shows ""', 'It shows "ADA"'),
    ...['Done.', 'Done.', ...saying('holds a credential', 'holds a credential')],
    ...['Done.', ...saying('only into a field that has a ref', 'line break'), 'Done.', ...saying('is bound to')],
  ]);
  expect(sentTo(portal)).toEqual([{ day: '1 May', whole: '481516', A: '4', B: '8', C: '1', D: '5', E: '1', F: '6' }]);
  expect(turns[4].page.match(/textbox "[A-F]".*: \[hidden\]/g)).toHaveLength(6);
  expect(turns[4].page).toMatch(/Step 4[^]*"Other".*"4"[^]*"Whole".*##CODE##/);
  expect(actions[4]).toMatchObject({ tool: 'type', text: '##CODE##', isAField: true });
});

test('a submit is not sent again by a point, by a double click or by typing what was filled', async () => {
  const post = (path) => `fetch('${path}', { method: 'POST' })`;
  const portal = await site({
    '/': `<body style=margin:0><button style="width:99px;height:40px" onclick="${post('/pay')}"><b>Pay</b></button>
      <input aria-label=Scan oninput="if (value.length === 2) { ${post('/scan')}; value = '' }">`,
  });
  const replies = [
    navigate(portal.url),
    [click('button "Pay"'), call('click', { x: 50, y: 20 })],
    [call('wait', { seconds: 0 }), call('double_click', { on: 'button "Pay"' })],
    call('click', { x: 5000, y: 20 }),
    call('type', { text: 'a b' }),
    [call('wait', { seconds: 0 }), fill('Scan', 'ab')],
    call('type', { on: 'textbox "Scan"', text: 'ab' }),
    take(),
  ];
  const { turns } = await runWithModel(replies, agent(), { site: portal });
  expect(turns.at(-1).results.slice(2)).toEqual(
    saying(
      'not sent again',
      'Done.',
      'could submit twice',
      'outside the window',
      'each space',
      'Done.',
      'sent POST',
      'not sent again',
    ),
  );
  expect([portal.hits('/pay').length, portal.hits('/scan').length]).toEqual([1, 1]);
});

test('a piece of a credential cannot be dragged out of its field, and the field is printed as dots', async () => {
  const field = (name) => `<input aria-label=${name} name=${name} style="display:block;width:300px;height:40px">`;
  const portal = await site({
    '/': `<body style=margin:0><form method=post action=/sent>${field('from')}${field('to')}<button>Go</button></form>
      <script>onbeforeprint = () => fetch('/printed?' + getComputedStyle(document.forms[0].from).webkitTextSecurity)</script>`,
  });
  const replies = [
    navigate(portal.url),
    [
      fill('from', '##WORDS##'),
      call('double_click', { x: 15, y: 20 }),
      call('drag', { x: 15, y: 20, toX: 15, toY: 60 }),
      call('save_pdf', { name: '../##WORDS##' }),
      click('button "Go"'),
      take(),
    ],
  ];
  const { files } = await runWithModel(replies, agent('Use ##WORDS##.'), {
    site: portal,
    credentials: { WORDS: 'correct horse' },
  });
  expect(sentTo(portal)).toEqual([{ from: 'correct horse', to: '' }]);
  expect(portal.hits('/printed').map(({ url }) => url.search)).toEqual(['?disc']);
  expect(files.map(({ path }) => path)).toEqual([expect.stringMatching(/^[^/]*WORDS[^/]*\.pdf$/)]);
});

test('a long page comes in parts of under 40 KB, which can be searched, and a credential cannot be found by guessing', async () => {
  const row = (n) =>
    `<tr><td>C-${n}<td>Zoë ${n} ${'owes '.repeat(30)}<td><canvas width=9 height=9 onclick="say(${n})"></canvas>`;
  const portal = await site({
    '/': `<p>${'Très-long'.repeat(6000)} top-secret-word</p><table>${Array.from({ length: 120 }, (_, n) => row(n)).join('')}</table>
      <p role=alert></p><script>say = (n) => (document.querySelector('[role=alert]').textContent = 'Opened ' + n)</script>`,
  });
  const search = (text) => call('search_page', { text });
  const replies = [
    navigate(portal.url),
    [search('owes'), search('top-sec'), search('zoe 77 '), search('beside "C-77 ')],
    ({ results }) => [call('click', { ref: refOf(results.at(-1), 'canvas') }), call('show_part', { part: 99 })],
    call('show_part', { part: 2 }),
    take(),
  ];
  const { turns, error } = await runWithModel(replies, agent('Use ##WORD##.'), {
    site: portal,
    credentials: { WORD: 'top-secret-word' },
  });
  expect(error).toBeNull();
  for (const { page } of turns) expect(Buffer.byteLength(page)).toBeLessThan(40_000);
  expect(turns[1].page).toMatch(/This is part 1 of 4/);
  expect(turns[2].results.slice(1)).toEqual(saying('more are in part', 'No line', 'cell "C-77"', 'canvas'));
  expect(turns[3].page).toMatch(/Changed since the last turn: part ([2-4])[^]*In part \1: - alert.*Opened 77/);
  expect(turns[3].results.at(-1)).toContain('The last is part 4');
  expect(turns[4].page).toMatch(/This is part 2 of 4[^]*##WORD##/);
});
