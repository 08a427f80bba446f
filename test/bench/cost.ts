// `node test/bench/cost.ts [ROWS]`: counts what AWS would bill for the nightly claims. docs/aws.md puts prices on it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { unmarshall } from '@aws-sdk/util-dynamodb';
import { SFN } from '@aws-sdk/client-sfn';
import { account, startPortal } from '../sites/portal/portal.ts';
import { deployed } from './stack.ts';

const rows = Number(process.argv[2] ?? 300);
const portal = await startPortal();
const { cloud, stack, completion } = await deployed({}, portal, ['workflows/nightly-claims']);
for (const [key, value] of Object.entries(account)) await stack.profiles.set('clinic', key.toUpperCase(), { value });

const used = {};
const add = (name, amount = 1) => (used[name] = (used[name] ?? 0) + amount);
/** JSON is a little longer than what DynamoDB counts. */
const bytesOf = (item = {}) => Buffer.byteLength(JSON.stringify(unmarshall(item)));
const unitsOf = (bytes, unit) => Math.max(Math.ceil(bytes / unit), 1);

function countTableUnits({ action, input }, { Item, Items = [Item], Attributes }) {
  if (action === 'GetItem' || action === 'Query') {
    const bytes = Items.reduce((sum, item) => sum + bytesOf(item), 0);
    return add('DynamoDB read units', unitsOf(bytes, 4096));
  }
  const batched = Object.values(input.RequestItems ?? {})[0]?.map(({ PutRequest }) => PutRequest?.Item);
  for (const item of batched ?? [input.Item ?? Attributes]) add('DynamoDB write units', unitsOf(bytesOf(item), 1024));
}

cloud.intercept(async (call, pass) => {
  const reply = await pass();
  if (!call.worker) return reply;
  if (call.service === 'dynamodb') countTableUnits(call, JSON.parse(reply.body));
  else add(`${call.service} ${call.action}`);
  if (call.action === 'PutObject') add('s3 megabytes', call.bytes.length / 2 ** 20);
  return reply;
});
const invoke = cloud.lambda.invoke.bind(cloud.lambda);
cloud.lambda.invoke = async (name, event) => {
  const from = performance.now();
  add(`${name} invocations`);
  return invoke(name, event).finally(() => add(`${name} seconds`, (performance.now() - from) / 1000));
};

const csv = ['id,member,date,amount', ...Array.from({ length: rows }, (_, row) => `N-${row},M-${row},2026-01-05,10.5`)];
const uploads = [`${cloud.folder}/claims.csv`];
fs.writeFileSync(uploads[0], csv.join('\n'));
const request = { inputs: { portal: portal.url }, uploads, cookies: {}, profile: 'clinic' };
await completion(await stack.start(await stack.bundleOf('nightly-claims'), request));
assert.equal(portal.received.length, rows);

const sfn = new SFN();
const stateMachineArn = 'arn:aws:states:us-east-1:123456789012:stateMachine:Bench_nightly-claims';
for (const { executionArn } of (await sfn.listExecutions({ stateMachineArn })).executions) {
  const { events } = await sfn.getExecutionHistory({ executionArn });
  add('executions');
  add('state transitions', events.filter(({ type }) => /StateEntered$|^Task(Failed|TimedOut)$/.test(type)).length);
}
for (const log of fs.globSync(`${cloud.folder}/Bench_*.log`)) add('log megabytes', fs.statSync(log).size / 2 ** 20);
for (const name of Object.keys(used).sort()) console.log(`${name}: ${Number(used[name].toFixed(1))}`);
cloud.stop();
await portal.close();
