// A stack with the construct's browsers. Each call to AgentCore is put to the IAM simulator, with its caller's policy.
import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startAgentCore } from '../sites/agentcore.ts';
import { user } from '../support/cli.ts';
import { startRemoteChromium } from '../support/remote-chromium.ts';
import { requestOf } from '../support/runs.ts';
import { ended } from '../support/stack.ts';
import { inARow, output } from '../support/workflows.ts';
import { deployMs, openAccount } from './account.ts';
import { isAllowed } from './offline/iam.ts';

const cloud = await openAccount();
const callers = new Map();
let policies, stack;

function allows(caller, action, browserId) {
  callers.set(action, caller);
  const arn = `arn:aws:bedrock-agentcore:us-east-1:123456789012:browser-custom/${browserId}`;
  return isAllowed(policies[caller], `bedrock-agentcore:${action}`, action.startsWith('Connect') ? '*' : arn);
}
const [agentCore, office] = await Promise.all([startAgentCore({ allows }), startRemoteChromium()]);
afterAll(() => Promise.all([agentCore.close(), office.stop()]));

cloud.intercept(async ({ service, method, url, headers, bytes }, pass) => {
  if (service !== 'bedrock-agentcore') return pass();
  const [reply] = await once(http.request(agentCore.url + url, { method, headers }).end(bytes), 'response');
  return { status: reply.statusCode, headers: reply.headers, body: await buffer(reply) };
});

const asking = {
  browser: { use: 'aws' },
  nodes: inARow({
    fill: { run: ({ page }) => page.setContent('<input>').then(() => page.fill('input', 'kept')) },
    approve: { type: 'ask', question: 'Go on?' },
    read: { run: async ({ page }) => ({ output: await page.inputValue('input') }) },
    done: { ...output, result: '${variables.output}' },
  }),
};

beforeAll(async () => {
  await cloud.bootstrap();
  await new SecretsManager().createSecret({ Name: 'browsers/office', SecretString: office.url });
  stack = await cloud.deploy({
    stack: 'Main',
    workflows: { asking },
    browsers: 'aws=agentcore,office=browsers/office',
  });
  ({ policies } = await cloud.deployed());
}, deployMs);

async function startAndWait() {
  const store = await stack.start(await stack.bundleOf('asking'), requestOf({}));
  await expect.poll(async () => (await store.run()).status).toBe('waiting');
  await expect.poll(() => agentCore.sessions.at(-1).isConnected).toBe(false);
  return store;
}

test('a page waits in AgentCore with no runner, and its session ends with the run or with a cancel', async () => {
  const answered = await startAndWait();
  await stack.answer(answered, { answer: 'yes' });
  expect(await ended(answered)).toMatchObject({ ok: true, result: 'kept' });
  const runner = callers.get('ConnectBrowserAutomationStream');

  const cancelled = await startAndWait();
  await stack.cancel(cancelled);
  await ended(cancelled);
  await expect.poll(() => agentCore.sessions.map(({ status }) => status)).toEqual(['TERMINATED', 'TERMINATED']);
  const finish = callers.get('StopBrowserSession');
  expect([agentCore.refused, finish]).toEqual([[], expect.stringContaining('finish')]);

  const [{ browserIdentifier }] = agentCore.sessions;
  const mayStart = [];
  for (const role of Object.keys(policies))
    if (await allows(role, 'StartBrowserSession', browserIdentifier)) mayStart.push(role);
  // The CDK's own roles are administrators.
  expect(mayStart.filter((role) => !role.startsWith('cdk-')).sort()).toEqual([runner, finish].sort());
  expect(await allows(runner, 'StartBrowserSession', 'another-AbCdEf1234')).toBe(false);
  expect(await allows(finish, 'ConnectBrowserAutomationStream', browserIdentifier)).toBe(false);
});

test("doctor tries both browsers, and no function's settings have the address", async () => {
  const { code, stdout } = await user({ AWS_ACCESS_KEY_ID: 'operator-Main' }).start(['doctor', '--stack', 'Main']).done;
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/✓ browser aws: .*\n✓ browser office: .*\n✓ remote browsers/),
  ]);
  expect(JSON.stringify((await cloud.deployed()).functions)).not.toContain(new URL(office.url).pathname);
  expect(await office.contexts()).toEqual([]);
});
