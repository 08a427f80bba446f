// The real SDK client, against a stand-in that checks each signature.
import { expect, onTestFinished, test, vi } from 'vitest';
import { addressesIn, serviceNamed } from '../../shared/browser/providers/remote/names.ts';
import { offlineEnvironment } from '../cloud/offline/environment.ts';
import { startAgentCore } from '../sites/agentcore.ts';
import { user, workflowFolder } from '../support/cli.ts';
import { site } from '../support/site.ts';
import { inARow, output, taking } from '../support/workflows.ts';

async function setUp() {
  const agentCore = await startAgentCore();
  onTestFinished(agentCore.close);
  const environment = { ...offlineEnvironment(agentCore.url), STEPWRIGHT_BROWSER_AWS: 'agentcore:aws.browser.v1' };
  return { agentCore, environment, ...user(environment) };
}
const statusesIn = ({ sessions }) => sessions.map(({ status }) => status);

test('a half-filled form waits in its session with no process, is sent once, and the session is stopped', async () => {
  const { agentCore, cli } = await setUp();
  const portal = await site({ '/': '<form method=post action=/claim><input name=who><button>Send</button></form>' });
  const folder = workflowFolder({
    browser: { use: 'aws' },
    inputs: taking('site'),
    nodes: inARow({
      fill: {
        inputs: taking('site'),
        run: async ({ page, args }) => {
          await page.goto(args.site);
          await page.fill('input', 'Zoe');
        },
      },
      approve: { type: 'ask', question: 'Send it?' },
      send: {
        run: ({ page }) => Promise.all([page.waitForURL('**/claim'), page.click('button')]).then(() => undefined),
      },
      done: output,
    }),
  });
  const { json: asked } = await cli(
    'run',
    folder,
    '--input',
    `site=${portal.url}`,
    '--allow-host',
    portal.host,
    '--json',
  );
  expect([asked.status, statusesIn(agentCore)]).toEqual(['waiting', ['READY']]);
  expect((await cli('answer', asked.id, 'yes', '--json')).json).toMatchObject({ ok: true });
  expect(portal.hits('/claim').map(({ body }) => String(body))).toEqual(['who=Zoe']);
  expect(agentCore).toMatchObject({
    refused: [],
    sessions: [{ status: 'TERMINATED', streams: 2, sessionTimeoutSeconds: 28_800 }],
  });
});

test('a start whose reply is lost makes one session, and ending is safe to repeat but does not hide a failure', async () => {
  const { agentCore, environment } = await setUp();
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value);
  const service = await serviceNamed('aws', addressesIn(environment));
  const failure = (status, type) => ({ status, type, body: { message: 'No' } });
  let lost = 0;
  agentCore.intercept = (_action, pass) =>
    pass().then((reply) => (lost++ ? reply : failure(500, 'InternalServerException')));
  const token = crypto.randomUUID();
  const session = await service.start(token);
  expect([await service.start(token), statusesIn(agentCore)]).toEqual([session, ['READY']]);

  agentCore.intercept = (action, pass) => (action.startsWith('Stop') ? failure(409, 'ConflictException') : pass());
  await expect(service.end(session)).rejects.toThrow('ConflictException');
  agentCore.intercept = (_action, pass) => pass();
  for (const ended of [session, session, { id: 'unknown' }]) {
    await service.end(ended);
    expect(await service.endpointOf(ended.id)).toBeUndefined();
  }
});

test('doctor tries each remote browser, says what is lost, and names a refusal without a key', async () => {
  const { agentCore, start } = await setUp();
  const detailsOf = async (env) => {
    const { json } = await start(['doctor', '--json'], { env }).done;
    return Object.fromEntries(json.checks.map(({ name, ok, detail }) => [name, `${ok}: ${detail}`]));
  };
  const [good, bad] = await Promise.all([
    detailsOf({}),
    detailsOf({
      AWS_SECRET_ACCESS_KEY: 'wrong',
      STEPWRIGHT_BROWSER_BACK_OFFICE: 'ftp://browsers.example/?key=hunter2',
    }),
  ]);
  expect(good).toMatchObject({
    'browser aws': 'true: a script in the sandbox typed into a page',
    'remote browsers': expect.stringContaining('WebSockets and WebRTC are not checked'),
  });
  expect(bad).toMatchObject({
    'browser aws': expect.stringMatching(/^false: The browser "aws" cannot be used: .*The signature is wrong/),
    'browser back_office': expect.stringMatching(/^false: STEPWRIGHT_BROWSER_BACK_OFFICE is not(?!.*hunter2)/),
  });
  expect(statusesIn(agentCore)).toEqual(['TERMINATED']);
});
