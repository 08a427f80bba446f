import { describe, expect, test } from 'vitest';
import { call, click, fill, handingOn, navigate, take } from '../sites/model/model.ts';
import { tempFolder } from '../support/folders.ts';
import { runWithModel } from '../support/model.ts';
import { attachment, neverAnswers, site } from '../support/site.ts';
import { output } from '../support/workflows.ts';

const agent = (fields = {}) => ({ nodes: { main: { instructions: 'Work at {{.site}}.', ...fields } } });

test('every tool acts on the page, and is recorded with a durable locator', async () => {
  const portal = await site({
    '/': `<form method=post action=/sent enctype=multipart/form-data>
        <label>Name <input name=name></label><label>Plan <select name=plan><option>Basic<option value=g>Gold</select></label>
        <label>Scan <input type=file name=scan></label><input type=hidden name=why><input type=file name=more hidden>
        <button type=button onclick="more.click()">Attach</button>
        <button type=button onclick="why.value = prompt('Why?')">Explain</button><button>Send</button></form>
      <p onmouseover="this.textContent = 'Hovered'">Menu</p><a href=/help target=_blank>Help</a><a href=/file>Get</a>
      <iframe srcdoc="<button onclick='this.textContent=&quot;Pressed&quot;'>Inner</button>"></iframe>
      <div style="height: 3000px"></div><script>onscroll = () => setTimeout(() => document.body.append('Late row'), 400)</script>`,
    '/help': '<h1>Helpful</h1>',
    '/file': attachment('notes.txt', 'Noted'),
  });
  const replies = [
    navigate(portal.url),
    [
      fill('Name', `Zoë "O'Hara" \`$&`),
      call('select', { on: 'combobox "Plan"', values: ['Gold'] }),
      call('upload', { on: 'button "Scan"', paths: ['uploads/a.txt'] }),
      call('upload', { on: 'button "Attach"', paths: ['uploads/b.txt'] }),
      call('hover', { on: 'paragraph' }),
      click('button "Inner"'),
      click('link "Get"'),
      call('read_file', { path: 'downloads/notes.txt' }),
      call('scroll', { direction: 'down' }),
      call('wait', { text: 'Late row' }),
      click('button "Explain"'),
    ],
    call('answer_dialog', { accept: true, text: 'Because' }),
    [click('link "Help"'), call('switch_tab', { tab: 2 })],
    call('close_tab'),
    call('press', { on: 'textbox "Name"', key: 'Enter' }),
    take(undefined, handingOn({ sent: true })),
  ];
  const { turns, actions, ...record } = await runWithModel(replies, agent(), {
    site: portal,
    uploads: { 'a.txt': 'First file', 'b.txt': 'Second file' },
  });

  expect(record).toMatchObject({ error: null, variables: { sent: true }, files: [{ path: 'notes.txt' }] });
  expect(actions.filter(({ ok }) => !ok)).toEqual([]);
  expect(portal.hits('/sent').map(({ body }) => body)).toEqual([
    expect.stringMatching(/Zoë "O'Hara" `\$&[^]*\ng\r[^]*First file[^]*Because[^]*Second file/),
  ]);
  expect(turns[2].page).toContain('A dialog of the type prompt is open. It says: "Why?"');
  expect(turns[2].results).toContain('Noted');
  expect(turns[3].page).toMatch(/Hovered[^]*Pressed[^]*Late row/);
  expect(turns[4].page).toMatch(/2\. \S+\/help \(current\)[^]*Helpful/);
  expect(turns[6].results.at(-1)).toBe(`Done.\nThe page sent POST ${portal.url}/sent`);
  expect(actions[1]).toMatchObject({ tool: 'fill', locator: "getByRole('textbox', { name: 'Name' })" });
  expect(actions[6].locator).toBe("locator('iframe').contentFrame().getByRole('button', { name: 'Inner' })");
  // Only the newest page is in a prompt.
  expect(turns[6].text.match(/# The current page/g)).toHaveLength(1);
  expect(turns[6].text).not.toContain('Helpful');
});

test('the tools obey the network policy and the guard, and reach no file of the host', async () => {
  const [closed, canary] = [await site(), `${tempFolder({ canary: 'tweet' })}/canary`];
  const replies = [
    navigate(closed.url),
    navigate(`file://${canary}`),
    navigate('data:text/html,x'),
    call('read_file', { path: canary }),
    take(),
  ];
  const { turns } = await runWithModel(replies, agent());
  expect(turns[4].results).toEqual(
    ['network policy refuses', 'http or https', 'http or https', 'ENOENT'].map((text) => expect.stringContaining(text)),
  );
  expect(closed.requests).toEqual([]);
});

test.each([
  ['a malformed call', call('fill', { ref: 5 }), 'is malformed. ref:'],
  ['arguments that are no JSON', call('click', '{"ref": '), 'is malformed'],
  ['an unknown ref', call('click', { ref: 'e1 >> x' }), 'no element with the ref'],
  ['talk', 'I would rather chat.', 'called no tool'],
  ['a loop', call('list_files', { path: '.' }), 'repeated itself'],
])('%s costs turns, and then fails the node', async (_what, reply, cause) => {
  const { reason, error, modelCalls } = await runWithModel(() => reply, agent());
  expect([reason, error.message]).toEqual(['model_error', expect.stringContaining(cause)]);
  expect(modelCalls).toBeOneOf([5, 6]);
});

test('a submit that is repeated on an unchanged page is sent once, and nothing follows a failed call', async () => {
  const portal = await site({ '/': `<button onclick="fetch('/pay', { method: 'POST' })">Pay</button>` });
  const pay = click('button "Pay"');
  const { turns } = await runWithModel(
    [navigate(portal.url), [call('click', { ref: 'e99' }), pay], [pay, pay], pay, take()],
    agent(),
    { site: portal },
  );
  expect(portal.hits('/pay')).toHaveLength(1);
  expect(turns[4].results.slice(2)).toEqual(
    ['Not done', 'sent POST', 'not sent again', 'not sent again'].map((text) => expect.stringContaining(text)),
  );
});

describe('budgets', () => {
  const waiting = () => call('wait', { seconds: 0 });

  test("a node's turns end at maxTurns, and it takes its error edge", async () => {
    const nodes = { main: { instructions: 'Wait.', maxTurns: 3, error: 'end' }, end: output };
    const { steps, variables } = await runWithModel(waiting, { maxTurns: 9, nodes });
    expect([steps[0].via, steps[0].modelCalls, variables.error.message]).toEqual([
      'error',
      3,
      expect.stringContaining('raise maxTurns'),
    ]);
  });

  test('a model that hangs meets the time limit', async () => {
    const { reason, error } = await runWithModel(neverAnswers, agent({ timeout: 1 }));
    expect([reason, error.message]).toEqual(['model_error', expect.stringContaining('time limit of 1s')]);
  });
});

test('giving up fails the node with the reason and a picture', async () => {
  const { reason, error } = await runWithModel([call('give_up', { reason: 'No such member' })], {
    ...agent(),
    captureFailures: true,
  });
  expect([reason, error]).toMatchObject([
    'model_error',
    { message: 'The model gave up: No such member', screenshot: expect.any(String) },
  ]);
});
