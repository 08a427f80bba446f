import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { runSavedTests } from '../../shared/testing/index.ts';
import { fill, navigate, take } from '../sites/model/model.ts';
import { repository, user, workflowFolder } from '../support/cli.ts';
import { model, settingsFor } from '../support/model.ts';
import { site } from '../support/site.ts';
import { expectOnlyTheRightFieldToPass, mutations } from '../testing/mutations.ts';

test.for(Object.keys(mutations))('the saved test of %s fails after a wrong edit', expectOnlyTheRightFieldToPass);

async function saveAndReplay(workflow, portal, environment = {}) {
  const [folder, { cli }] = [workflowFolder(workflow), user(environment)];
  const flags = ['--input', `site=${portal.url}`, '--allow-host', portal.host, '--json'];
  const saved = await cli('run', folder, ...flags, '--save-test', 'one');
  expect(saved.stderr).toContain('Saved the test');
  expect(saved.stderr).not.toContain('does not pass');
  const requests = portal.requests.length;
  expect(await runSavedTests(folder)).toMatchObject([{ status: 'passed', differences: [] }]);
  expect(portal.requests.length).toBe(requests);
  return saved.json;
}

test('lanes may take other items than they did, each with a token of its own', async () => {
  const portal = await site({
    '/login': () => randomUUID(),
    // The first item keeps its lane busy in the real run, and not in a replay.
    '/file': ({ body }) => sleep(body.includes('"a"') ? 3000 : 0, `receipt for ${JSON.parse(body).id}`),
  });
  const signIn = async () => {
    const { body } = await Http.send({ url: `${dictionary.site}/login`, method: 'POST', body: 'clerk' });
    dictionary.csrf = body;
  };
  const file = async ({ id }) => {
    const body = JSON.stringify({ id, csrf: dictionary.csrf });
    return { receipt: (await Http.send({ url: `${dictionary.site}/file`, method: 'POST', body })).body };
  };
  const nodes = {
    all: { type: 'batch', items: [...'abcdef'], concurrency: 2, setup: 'signIn', flow: 'file' },
    signIn: { exec: signIn, idempotent: true },
    file: { exec: file, props: { id: '${item}' } },
  };
  expect((await saveAndReplay({ nodes }, portal)).items.done).toBe(6);
});

test("the model's actions are replayed, and a submit that loses its reply is sent once", async () => {
  const portal = await site({
    '/': '<form method=post action=/file><label>Amount <input name=amount></label><button>Send</button></form>',
    '/file': (_request, response) => void response.destroy(),
  });
  const scripted = await model([navigate(portal.url), fill('Amount', '12'), take('send')]);
  const nodes = {
    enter: { instructions: 'Enter 12 at {{.site}}.', transitions: [{ to: 'send' }] },
    send: { run: ({ page }) => page.click('button'), model: 'none' },
  };
  const { error } = await saveAndReplay({ nodes }, portal, settingsFor(scripted));
  expect([error.name, portal.hits('/file').map(({ body }) => body)]).toEqual(['OutcomeUnknown', ['amount=12']]);
  expect(scripted.turns.length).toBe(3);
});

test("a full Chrome's own requests are not taken for the run's", async () => {
  const { cli } = user({ STEPWRIGHT_CHROMIUM: '/usr/bin/chromium' });
  expect((await cli('test', `${repository}/workflows/take-over`, '--json')).json).toMatchObject([
    { differences: [], status: 'passed' },
  ]);
});
