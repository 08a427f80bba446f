import fc from 'fast-check';
import { expect, test } from 'vitest';
import { propose } from '../../shared/authoring/propose.ts';
import { writeInto } from '../../shared/authoring/write-files.ts';
import { loadRunnable } from '../../shared/authoring/runnable.ts';
import { drive } from '../../shared/runtime/local/drive.ts';
import { quoted, stringOf } from '../../shared/authoring/code.ts';
import { NetworkPolicy } from '../../shared/network/policy.ts';
import { createRun } from '../../shared/runs/lifecycle/start.ts';
import { board, refOf, sentTo } from '../sites/board.ts';
import { call, click, fill, handingOn, navigate, take } from '../sites/model/model.ts';
import { escapeHtml } from '../sites/server.ts';
import { testHome } from '../support/engine.ts';
import { tempFolder } from '../support/folders.ts';
import { model } from '../support/model.ts';
import { report, requestOf } from '../support/runs.ts';
import { attachment, site } from '../support/site.ts';
import { taking, workflowFiles } from '../support/workflows.ts';

/** A workflow in a folder, which can be run with scripted replies and then scripted. */
async function workshop(workflow, portal) {
  const folder = tempFolder(workflowFiles({ captureFailures: false, ...workflow }));
  let replies = [];
  const scripted = await model((turn) => {
    const reply = replies.shift();
    return typeof reply === 'function' ? reply(turn) : reply;
  });
  const home = await testHome({
    policy: new NetworkPolicy([portal.host]),
    credentialsOf: async () => ({ PIN: { value: 'pin-24680' } }),
  });
  const services = {
    ...home,
    model: { ...home.model, name: scripted.name, urls: { 'openai-compatible': `${scripted.url}/v1` } },
  };
  return {
    async run(inputs, given = [], uploads = undefined) {
      replies = given;
      const { workflow, bundle } = loadRunnable(folder);
      const store = await createRun(services, bundle, workflow, requestOf({ site: portal, inputs, uploads }));
      await drive(services, store);
      return report(store);
    },
    async script(request = {}) {
      const { files, script } = await propose(home.storage, folder, 'main', request);
      writeInto(folder, files);
      return files[script];
    },
  };
}

const sent = (portal) => portal.requests.filter(({ method }) => method === 'POST').map(({ body }) => body);
const working = (instructions, fields = {}) => ({
  nodes: { main: { instructions: `At {{.site}}: ${instructions}`, ...fields } },
});

test('a script repeats choices, files, dialogs, tabs and downloads, and takes a side step only where the page asks for it', async () => {
  const hostile = "It's `${evil}` */ ##PIN## \\";
  const portal = await site({
    '/find': ({ url }) => {
      const name = url.searchParams.get('q');
      return `<h1>Results</h1>${name.includes('e') ? '<button onclick="this.remove()">Accept cookies</button>' : ''}
        <a href="/form" target=_blank>${escapeHtml(name)}</a> <a href=/other>${escapeHtml(name)} junior</a>`;
    },
    '/form': `<h1>Form</h1><form method=post action=/done onsubmit="why.value = prompt('Why?')"><input type=hidden name=why>
      <label>Plan <select name=plan><option>Basic<option>Gold</select></label><label>Pin <input name=pin></label>
      <label>Scan <input type=file name=scan></label><label><input type=checkbox name=rush>Rush</label><button>${escapeHtml(hostile)}</button></form>`,
    '/done': () => `<p>Your ticket number is T-${portal.requests.length}. Keep it.</p><a href=/file>Copy</a>`,
    '/file': attachment('copy.txt', 'A copy'),
  });
  const shop = await workshop(
    working(
      'find {{.who.name}}, choose Gold, type ##PIN##, attach uploads/{{.file}}{{if .rush}}, rush it{{end}}, and say "For {{.who.name}}".',
    ),
    portal,
  );
  const teach = (name, file, rush, isReversed) => {
    const fields = [call('select', { on: 'combobox', values: ['Gold'] }), fill('Pin', '##PIN##')];
    const replies = [
      [call('click', { ref: 'e99' })],
      navigate(`${portal.url}/find?q=${encodeURIComponent(name)}`),
      [...(name.includes('e') ? [click('button')] : []), click(`link "${name}"`), call('switch_tab', { tab: 2 })],
      [
        ...(isReversed ? fields.reverse() : fields),
        call('upload', { on: 'button "Scan"', paths: [`uploads/${file}`] }),
        ...(rush ? [click('checkbox')] : []),
        click('button "It'),
      ],
      call('answer_dialog', { accept: true, text: `For ${name}` }),
      ({ page }) => [click('link "Copy"'), take(undefined, handingOn({ ticket: /T-\d+/.exec(page)[0], done: true }))],
    ];
    return shop.run({ who: { name }, file, rush }, replies, { [file]: 'Scan' });
  };
  await teach('Ada', 'a.txt', true, false);
  await teach('Grace', 'b.txt', true, true);
  await teach('Alan', 'c.txt', false, true);
  await teach('Edsger', 'd.txt', false, false);
  const source = await shop.script();
  await expect(source).toMatchFileSnapshot('side-steps.txt');

  for (const [name, rush] of [
    ['René & "Co"', false],
    ['Zoë `x`', true],
  ]) {
    const record = await shop.run({ who: { name }, file: 'new.txt', rush }, [], { 'new.txt': 'Scan' });
    expect(record).toMatchObject({
      error: null,
      modelCalls: 0,
      variables: { ticket: expect.stringMatching(/^T-\d+$/), done: true },
      files: [{ path: 'copy.txt' }],
    });
    expect(Object.fromEntries(new URLSearchParams(sent(portal).at(-1)))).toEqual({
      why: `For ${name}`,
      plan: 'Gold',
      pin: 'pin-24680',
      scan: 'new.txt',
      ...(rush && { rush: 'on' }),
    });
  }
});

test('the model does what a person can with mouse, keys and printer, and a script repeats it with other data', async () => {
  const portal = await site({ '/': board, '/sent': '<title>Thanks</title><h1>Sent</h1>' });
  const shop = await workshop(working('type {{.code}}, {{.day}} and {{.sum}}, and drop uploads/{{.file}}.'), portal);
  const teach = (inputs, day, sum) => {
    const work = ({ page }) => {
      const on = (text) => ({ ref: refOf(page, text) });
      return [
        call('double_click', on('Claim')),
        call('right_click', { x: 10 + inputs.code.length, y: 10 }),
        call('drag', { ...on('Card'), toRef: on('Approved').ref }),
        call('drag', { x: 10, y: 120, toX: 80, toY: 120 }),
        call('click', on('area "East')),
        call('click', { x: 20, y: 170 }),
        call('click', { x: 75, y: 220 }),
        call('click', { x: 30, y: 260 }),
        call('click', { ...on('Either'), text: 'Edit' }),
        call('click', on('svg "trash"')),
        call('upload', { ...on('Drop here'), paths: [`uploads/${inputs.file}`], drop: inputs.code.length > 1 }),
        call('save_pdf', { ...on('"Print"'), name: `slip-${inputs.code}` }),
        call('type', { ...on('"Pad"'), text: inputs.code }),
        ...[fill('Day', day), fill('Sum', sum), click('button "Send"')],
      ];
    };
    const replies = [navigate(portal.url), work, [call('save_pdf', { name: 'made up' }), take()]];
    return shop.run(inputs, replies, { [inputs.file]: 'Scan' });
  };
  const pointed = 'double;right;card;canvas 10-80;east;west;closed B;frame 30;edit;trash;';
  const taught = await teach({ code: 'k', day: '2026-01-31', sum: 1234.5, file: 'a.txt' }, '31.01.2026', '1.234,50');
  expect([taught.error, sentTo(portal)[0]?.done]).toEqual([null, `${pointed}file a.txt;key k;`]);
  expect(taught.files.map(({ path }) => path)).toEqual(['made up.pdf', 'slip-k.pdf']);
  await teach({ code: 'mn', day: '2026-02-03', sum: 7, file: 'b.txt' }, '03.02.2026', '7,00');
  await expect(await shop.script()).toMatchFileSnapshot('board.txt');

  const record = await shop.run({ code: 'xy', day: '2027-04-05', sum: 20000, file: 'c.txt' }, [], { 'c.txt': 'Scan' });
  expect(record).toMatchObject({ error: null, modelCalls: 0 });
  expect(sentTo(portal)[2]).toEqual({ done: `${pointed}file c.txt;key x;key y;`, day: '05.04.2027', sum: '20.000,00' });
  for (const { files, download } of [taught, record]) {
    const pdfs = await Promise.all(files.map(({ path }) => download(path)));
    expect(pdfs.map((pdf) => /^%PDF[^]*?\/Title \((\w+)/.exec(pdf)?.[1])).toEqual(['Thanks', 'Slip']);
  }
});

test('a repair follows a new kind of click, a field that now needs keys, and a new format', async () => {
  const portal = await site({ '/': board });
  const run = `module.exports = async ({ page, args }) => {
  await page.goto(args.site);
  await page.getByText('Row').click({ timeout: 1 });
  await page.getByRole('textbox', { name: 'Pad' }).fill(args.code);
  await page.getByRole('textbox', { name: 'Day' }).fill(args.day);
  await Promise.all([page.waitForURL('**/sent'), page.getByRole('button', { name: 'Send' }).click()]);
};
`;
  const shop = await workshop(working('{{.code}} {{.day}}', { run, inputs: taking('site', 'code', 'day') }), portal);
  const keys = call('type', { on: 'textbox "Pad"', text: 'k' });
  await shop.run({ code: 'k', day: '2026-01-31' }, [
    [call('right_click', { x: 10, y: 10 }), keys, fill('Day', '01/31/2026'), click('button "Send"'), take()],
  ]);
  await shop.script({ repair: true });
  expect((await shop.run({ code: 'z', day: '2027-04-05' })).modelCalls).toBe(0);
  expect(sentTo(portal)[1]).toEqual({ done: 'right;key z;', day: '04/05/2027', sum: '' });
});

const form = '<label>Note <input></label><button>Left</button><button>Right</button>';

test.each([
  [
    'take other ways',
    [{ n: 1 }, click('button "Left"')],
    [{ n: 2 }, click('button "Right"')],
    'nothing on the page or in the data says why',
  ],
  [
    'type what no variable holds',
    [{ n: 1 }, fill('Note', 'one')],
    [{ n: 2 }, fill('Note', 'two')],
    'no variable of the node explains it',
  ],
  ['had the same data', [{ n: 1 }, fill('Note', 'Smith')], [{ n: 1 }, fill('Note', 'Smith')], "may be one run's data"],
  [
    'cannot tell two variables apart',
    [{ n: 1, m: 1 }, fill('Note', '1')],
    [{ n: 2, m: 2 }, fill('Note', '2')],
    'data in which they differ',
  ],
])('runs that %s give a reason and no script', async (_what, first, second, reason) => {
  const portal = await site({ '/': form });
  const shop = await workshop(working('{{.n}} {{.m}}'), portal);
  for (const [inputs, action] of [first, second]) await shop.run(inputs, [navigate(portal.url), [action, take()]]);
  await expect(shop.script()).rejects.toThrow(reason);
});

test("a repair of a person's script fixes its selector, adds a new step and drops one that is gone", async () => {
  const portal = await site({
    '/': '<h1 id=amount>Pay</h1><form method=post action=/paid><label>Sum <input name=sum></label><label>Payee <input name=payee></label><button>Pay now</button></form>',
  });
  const run = `module.exports = async ({ page, args }) => {
  await page.goto(args.site);
  // In euros.
  await page.fill('#amount', args.sum.toFixed(2), { timeout: 0 });
  await page.getByLabel('Terms').check();
  await page.getByRole('button', { name: 'Pay now' }).click();
  await page.waitForURL('**/paid');
};
`;
  const shop = await workshop(working('pay {{.sum}} to {{.payee}}', { run, inputs: taking('site', 'sum') }), portal);
  await shop.run({ sum: 5, payee: 'Ada' }, [
    [navigate(portal.url)],
    [fill('Sum', '5.00'), fill('Payee', 'Ada'), click('button')],
    take(),
  ]);
  expect(await shop.script({ repair: true })).toBe(
    run
      .replace("fill('#amount', ", "getByRole('textbox', { name: 'Sum' }).fill(")
      .replace("getByLabel('Terms').check()", "getByRole('textbox', { name: 'Payee' }).fill(args.payee)"),
  );
  expect((await shop.run({ sum: 7, payee: 'Grace' })).modelCalls).toBe(0);
  expect(sent(portal)).toEqual(['sum=5.00&payee=Ada', 'sum=7.00&payee=Grace']);
  await expect(shop.script({ repair: true })).rejects.toThrow('nothing to learn from');
});

test('any text stays text in code, and is never a token', () => {
  const text = fc
    .array(
      fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('##A##', '#', '${', '`', "'", '"', '\\', '\ud800', '\n')),
      { maxLength: 6 },
    )
    .map((parts) => parts.join(''));
  fc.assert(
    fc.property(text, text, (a, b) => {
      for (const [code, value] of [
        [quoted(a), a],
        [stringOf([{ text: a }, { code: '1', isText: false }, { text: b }]), `${a}1${b}`],
      ]) {
        expect([new Function(`return ${code}`)(), /##[A-Z]\w*##/.test(code)]).toEqual([value, false]);
      }
    }),
    { seed: 7, numRuns: 500 },
  );
});
