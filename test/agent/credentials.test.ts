import { expect, test } from 'vitest';
import { call, click, fill, navigate, take } from '../sites/model/model.ts';
import { escapeHtml } from '../sites/server.ts';
import { runWithModel } from '../support/model.ts';
import { site } from '../support/site.ts';
import { taking, to } from '../support/workflows.ts';

const password = 'c0rrect "horse" \\ $& staple';
const credentials = { PASSWORD: password, ADMIN: 'another-secret-1' };
const form = `<form method=post action=/echo><label>Password <input name=password type=password></label>
  <label>Short <input name=short maxlength=12></label><label>Note <input name=note></label><button>Go</button></form>`;
const fieldsOf = ({ body }) => Object.fromEntries(new URLSearchParams(body));

test('no request to the model holds a credential, typed, cut short, echoed, in an address or in a file', async () => {
  const portal = await site({
    '/': form,
    '/echo': (request) => {
      const typed = fieldsOf(request).password;
      return `<p>Wrong: ${escapeHtml(typed)}</p><a href="/?p=${encodeURIComponent(typed)}">Retry</a>
        <button onclick="alert(document.querySelector('p').textContent)">Tell</button>`;
    },
  });
  const run = async ({ page, args }) => {
    await page.goto(args.site);
    await page.getByLabel('Password').fill('##PASSWORD##');
    throw new Error(`Typed ${await page.getByLabel('Password').inputValue()}`);
  };
  const replies = [
    call('press', { on: 'textbox "Password"', key: 'Backspace' }),
    fill('Short', '##PASSWORD##'),
    click('button "Go"'),
    click('button "Tell"'),
    call('answer_dialog', { accept: true }),
    [call('read_file', { path: 'uploads/notes.txt' }), click('link "Retry"')],
    take(),
  ];
  const nodes = { main: { run, inputs: taking('site', 'hint'), instructions: 'Sign in. {{.hint}}' } };
  const { turns, error } = await runWithModel(
    replies,
    { nodes },
    { site: portal, credentials, inputs: { hint: password }, uploads: { 'notes.txt': password } },
  );

  expect([error, fieldsOf(portal.hits('/echo')[0]).password]).toEqual([null, password]);
  expect(turns[0].page).toMatch(/textbox "Password".*##PASSWORD##/);
  expect(turns[1].results[0]).toContain('holds a credential');
  expect(turns[3].page).toContain('Wrong: ##PASSWORD##');
  for (const { raw } of turns) expect(raw).not.toMatch(/c0rrect|horse|staple|swtoken/);
});

test('a picture covers what shows a credential', async () => {
  const pictureWith = async (value) => {
    const portal = await site({
      '/': `<p>Hello</p><p style="font: 20px monospace">${value}</p><input value="${value}">`,
    });
    const { turns } = await runWithModel(
      [[navigate(portal.url), call('screenshot')], take()],
      { nodes: { main: { instructions: 'Look.' } } },
      { site: portal, credentials: { A: 'first-secret', B: 'other-hidden' } },
    );
    return turns[1].parts.find(({ png }) => png).png;
  };
  const [first, second, harmless] = await Promise.all(
    ['first-secret', 'other-hidden', 'not-a-secret'].map(pictureWith),
  );
  expect(first).toBe(second);
  expect(first).not.toBe(harmless);
});

test('the model can use only what its node names, and a token in data stays text', async () => {
  const portal = await site({ '/': form });
  const replies = [
    navigate(portal.url),
    ({ told }) => [
      fill('Password', '##PASSWORD##'),
      fill('Short', '##ADMIN##'),
      fill('Note', told(/note (.*)\./)),
      click('button "Go"'),
    ],
    take('other'),
    take(),
  ];
  const nodes = {
    main: { instructions: 'Use ##PASSWORD##, with the note {{.note}}.', transitions: to('other') },
    other: { instructions: 'Use ##ADMIN##.' },
  };
  await runWithModel(replies, { nodes }, { site: portal, credentials, inputs: { note: '##PASSWORD## ##ADMIN##' } });
  expect(fieldsOf(portal.hits('/echo')[0])).toEqual({ password, short: '##ADMIN##', note: '##PASSWORD## ##ADMIN##' });
});

test('a credential that is bound to an origin goes to no other', async () => {
  const elsewhere = await site({ '/': form });
  const replies = [
    navigate(elsewhere.url),
    fill('Password', '##PASSWORD##'),
    navigate(`${elsewhere.url}/?##PASSWORD##`),
    take(),
  ];
  const bound = { PASSWORD: { value: password, origins: ['https://portal.example'] } };
  const { turns } = await runWithModel(
    replies,
    { nodes: { main: { instructions: 'Use ##PASSWORD##.' } } },
    { site: elsewhere, credentials: bound },
  );
  expect(turns[3].results.slice(1)).toEqual(
    Array(2).fill(expect.stringContaining('is bound to https://portal.example')),
  );
  expect(elsewhere.hits('/')).toHaveLength(1);
});
