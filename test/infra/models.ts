import { expect, test } from 'vitest';
import { joined, synth, workflowsFolder } from '../support/synth.ts';

const asking = (model) => ({ model, nodes: { ask: { type: 'llm', prompts: [{ role: 'user', content: 'Hi' }] } } });

test('the runner is granted just the Bedrock models that are named', async () => {
  const workflows = workflowsFolder({
    one: asking('bedrock:amazon.nova-pro-v1:0'),
    two: asking('anthropic:claude-sonnet-4-5'),
  });
  const { all } = synth({ workflows, model: 'bedrock:us.anthropic.claude-sonnet-4-5-v1:0' });
  const grants = all('IAM::Role')
    .map(({ Properties }) =>
      Properties.Policies[0].PolicyDocument.Statement.filter(({ Action }) => String(Action).includes('bedrock')),
    )
    .filter((found) => found.length > 0);
  expect(grants).toHaveLength(1);

  const Statement = JSON.parse(JSON.stringify(grants[0], (_key, value) => joined(value)));
  const profile = 'arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-sonnet-4-5-v1:0';
  expect(Statement.map(({ Action, Resource, Condition }) => [Action, Resource, Condition])).toEqual([
    ['bedrock:InvokeModel', profile, undefined],
    [
      'bedrock:InvokeModel',
      'arn:aws:bedrock:*::foundation-model/anthropic.claude-sonnet-4-5-v1:0',
      { StringEquals: { 'bedrock:InferenceProfileArn': profile } },
    ],
    ['bedrock:InvokeModel', 'arn:aws:bedrock:us-east-1::foundation-model/amazon.nova-pro-v1:0', undefined],
  ]);
});

test.each([
  [{ model: 'bedrock:*' }, 'must be none, bedrock:ID'],
  [{ model: 'openai-compatible:qwen' }, "Set the construct's modelUrl"],
  [{ modelUrl: 'https://user:key@models.example' }, 'with no key in it'],
])('%j is refused', (props, remedy) => {
  expect(() => synth({ workflows: workflowsFolder({ one: asking(undefined) }), ...props })).toThrow(remedy);
});
