// The real AWS clients, against a loopback server that gives fixed replies.
import { expect, onTestFinished, test, vi } from 'vitest';
import { readRecord } from '../../../shared/runs/lifecycle/record.ts';
import { answerByKey } from '../../../shared/runs/questions/answer-by-key.ts';
import { S3Objects } from '../../../shared/runtime/aws/objects.ts';
import { Stack } from '../../../shared/runtime/aws/stack.ts';
import { bucketBlobs } from '../../../shared/runtime/aws/stores.ts';
import { holdLimitsOf } from '../../../shared/runtime/parking.ts';
import { offlineEnvironment } from '../../cloud/offline/environment.ts';
import { prepare } from '../../support/engine.ts';
import { site } from '../../support/site.ts';

const retries = { attempts: 1 };

async function standIn(routes) {
  const aws = await site(routes);
  for (const [name, value] of Object.entries(offlineEnvironment(aws.url))) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  return aws;
}

test("a copy in S3 takes neither tags nor annotations, which the stack's roles may not read", async () => {
  const copied = () => '<CopyObjectResult></CopyObjectResult>';
  const aws = await standIn({ '/own/a': copied, '/own/b': copied });
  await bucketBlobs(retries, 'own').copy('incoming/a', 'a');
  await (await new S3Objects(retries, 'own').find('other', 'b', undefined)).copyTo('b');
  const headers = { 'x-amz-tagging-directive': 'REPLACE', 'x-amz-object-annotation-directive': 'EXCLUDE' };
  expect(aws.requests.filter(({ method }) => method === 'PUT')).toMatchObject([{ headers }, { headers }]);
});

test.each([
  ['its workflow was removed', 'other', 'RUNNING'],
  ['its execution has ended', 'test', 'ABORTED'],
])('an answer is refused if %s, and taken once the run is resumed', async (_why, deployed, status) => {
  const aws = await standIn({
    '/': ({ body }) => JSON.stringify({ status: body.includes('-resumed-') ? 'RUNNING' : status }),
  });
  const { services, store, go } = await prepare(
    { nodes: { ask: { type: 'ask', question: 'Which?', key: 'phone' } } },
    { request: { execution: 'arn:execution:Main_test:run' } },
  );
  await go({ holdLimits: holdLimitsOf.command });
  const stack = Object.assign(new Stack(retries, { stack: 'Main', machines: 'arn:stateMachine:' }), {
    stores: services,
    profiles: { cipher: async () => services.cipher, credentialsOf: services.credentialsOf },
    catalogue: async () => [{ name: deployed }],
  });
  const byKey = () =>
    answerByKey(services, services.cipher, { key: 'phone', answer: 1 }, (...args) => stack.answer(...args));

  await expect(stack.answer(store, { answer: 1 })).rejects.toThrow(/removed from the stack.*Resume the run/);
  await expect(byKey()).rejects.toThrow('cannot take an answer');
  expect((await readRecord(store)).questions).toHaveLength(1);

  await stack.resume(store, {});
  expect(JSON.parse(aws.requests.at(-1).body).stateMachineArn).toBe(`arn:stateMachine:Main_${deployed}`);
  expect([(await byKey()).id, (await store.run()).status]).toEqual([store.id, 'running']);
});
