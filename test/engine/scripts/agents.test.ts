import { describe, expect, test } from 'vitest';
import { responseOf, runExec, runWorkflow } from '../../support/engine.ts';
import { inARow } from '../../support/workflows.ts';

// A script sees its own writes just as it sees those of an earlier step.
const arrangements = {
  'in a later step': (write, read) => inARow({ write, read }),
  'in the same step': (write, read) => ({
    main: { exec: `import Agent from 'system/agent'; export const exec = () => ((${write})(), (${read})());` },
  }),
};

describe.each(Object.keys(arrangements))('%s', (name) => {
  const seen = async (write, read) => (await runWorkflow({ nodes: arrangements[name](write, read) })).variables;

  test('responses are read newest first, by agent, session and request', async () => {
    const write = () => {
      const rows = [
        ['a', 's1', 'r1', 10],
        ['a', 's2', 'r1', 30],
        ['a', 's1', 'r2', 20],
        ['b', 's1', 'r1', 40],
      ];
      for (const [agentID, sessionID, requestID, timestamp] of rows) {
        Agent.setAgentResponse({
          agentID,
          agentName: 'A',
          sessionID,
          requestID,
          timestamp,
          response: `At ${timestamp}`,
        });
      }
    };
    const read = () => ({
      last: Agent.getAgentLastResponse('a'),
      all: Agent.getAgentLastResponses('a').map(({ timestamp }) => timestamp),
      narrowed: [
        Agent.getAgentLastResponseByRequestId('a', 'r2'),
        Agent.getAgentLastResponseBySessionId('a', 's1'),
        Agent.getAgentResponseBySessionRequestIds('a', 's1', 'r1'),
      ].map(({ timestamp }) => timestamp),
      misses: [
        Agent.getAgentLastResponse('c'),
        Agent.getAgentLastResponses('c'),
        Agent.getAgentResponseBySessionRequestIds('a', 's2', 'r2'),
      ],
    });
    expect(await seen(write, read)).toEqual({
      last: { agentID: 'a', agentName: 'A', sessionID: 's2', requestID: 'r1', timestamp: 30, response: 'At 30' },
      all: [30, 20, 10],
      narrowed: [20, 20, 10],
      misses: [null, [], null],
    });
  });

  test("prompts get their time from the engine, and the root prompt is the user's newest", async () => {
    const write = () => {
      Agent.setRootAgentPrompt('a', { prompt: 'Old' });
      Agent.setAgentPrompt('a', { prompt: 'Root', role: 'user', agentChat: true, timestamp: 1, filePaths: ['a.txt'] });
      Agent.setAgentPrompt('a', { prompt: 'Aside', role: 'user' });
      Agent.setAgentPrompt('a', { prompt: 'Last', role: 'system', agentChat: true });
    };
    const read = () => ({
      root: Agent.getRootAgentPrompt('a'),
      last: Agent.getAgentLastPrompt('a'),
      misses: [Agent.getRootAgentPrompt('b'), Agent.getAgentLastPrompt('b')],
    });
    const found = await seen(write, read);
    expect(found).toMatchObject({
      root: { agentID: 'a', prompt: 'Root', filePaths: ['a.txt'] },
      last: { prompt: 'Last' },
      misses: [null, null],
    });
    expect(found.root.timestamp).toBeGreaterThan(1e12);
  });

  test('channels span agents, hide from the reads by agent, and are drained by filter', async () => {
    const write = () => {
      for (const [agentID, channel, sessionID] of [
        ['a', 'com', 's1'],
        ['b', 'com', 's2'],
        ['a', 'other', 's1'],
        ['b', undefined, 's1'],
      ]) {
        Agent.setRootAgentPrompt(agentID, { prompt: `${agentID} asks`, channel, sessionID });
        Agent.setAgentResponse({ agentID, response: `${agentID} says`, channel, sessionID });
      }
    };
    const read = () => {
      const calls = [
        () =>
          [Agent.getAgentLastPrompt('a'), Agent.getRootAgentPrompt('a'), Agent.getAgentLastResponse('a')].filter(
            Boolean,
          ),
        () => Agent.getChannelPrompts('root'),
        () => Agent.getChannelPrompts('com'),
        () => Agent.getChannelResponses('com', { sessionID: 's1' }),
        () => Agent.getChannelResponses('com', { requestID: 'another' }),
        () => Agent.consumeChannelPrompts('com', { sessionID: 's2' }),
        () => Agent.consumeChannelPrompts('com'),
        () => Agent.consumeChannelResponses('com'),
        () => [...Agent.getChannelPrompts('com'), ...Agent.consumeChannelResponses('com')],
      ];
      const texts = calls.map((call) =>
        call()
          .map(({ prompt, response }) => prompt ?? response)
          .join(),
      );
      return {
        texts,
        deleted: [
          Agent.deleteChannel('other', { sessionID: 's2' }),
          Agent.deleteChannel('other'),
          Agent.deleteChannel('other'),
        ],
      };
    };
    expect(await seen(write, read)).toEqual({
      texts: ['', 'b asks', 'b asks,a asks', 'a says', '', 'b asks', 'a asks', 'b says,a says', ''],
      deleted: [0, 2, 0],
    });
  });
});

test("the run's message is the root agent's prompt, and that agent's newest response is the run's", async () => {
  const answer = () => {
    const { prompt } = Agent.getRootAgentPrompt('clerk');
    for (const [response, channel] of [['Draft'], [`You said: ${prompt}`], ['Aside', 'com']])
      Agent.setAgentResponse({ agentID: 'clerk', response, channel });
  };
  const record = await runWorkflow(
    { rootAgent: 'clerk', nodes: inARow({ answer, last: () => 'Returned' }) },
    { request: { message: 'Grüezi' } },
  );
  expect([record.message, record.response]).toEqual(['Grüezi', 'You said: Grüezi']);
});

test("else the response is the last value that the root flow returned, and the root agent has the workflow's name", async () => {
  const nodes = {
    ...inARow({
      first: () => 'First',
      second: () => Agent.getRootAgentPrompt('test').prompt,
      silent: () => undefined,
      all: { type: 'parallel', flows: ['branch'] },
    }),
    branch: { exec: () => 'From a branch' },
  };
  expect((await runWorkflow({ nodes }, { request: { message: 'Hello' } })).response).toBe('Hello');
});

test('setAgentPrompt returns the prompt, or an Error that is logged too', async () => {
  const { response, logs } = await runExec(() => [
    Agent.setAgentPrompt('a', { prompt: 'Hi' }).role,
    Agent.setAgentPrompt('a', { prompt: 5 }) instanceof Error,
  ]);
  expect([response, logs]).toEqual([['user', true], ['No prompt was stored. prompt.prompt must be text.']]);
});

test.each([
  [() => Agent.setAgentResponse({ agentID: 'a' }), 'response.response must be text'],
  [() => Agent.setAgentPrompt('a', { prompt: 'x'.repeat(310_000) }), 'over the limit of 300 KB'],
  [() => Agent.getAgentLastResponse(undefined), 'agentID must be text, but is undefined'],
])('%s fails the script', async (exec, message) => {
  await expect(responseOf(exec)).rejects.toThrow(message);
});

test('fifteen branches that consume one channel at once get each entry exactly once', async () => {
  const nodes = {
    ...inARow({
      fill: () => {
        for (let job = 0; job < 40; job++) Agent.setAgentPrompt('a', { prompt: String(job), channel: 'jobs' });
      },
      all: { type: 'each', items: Array(15).fill(0), flow: 'take' },
    }),
    take: { exec: () => ({ output: Agent.consumeChannelPrompts('jobs').map(({ prompt }) => Number(prompt)) }) },
  };
  const taken = (await runWorkflow({ nodes })).variables.branches.flatMap(({ result }) => result);
  expect(taken.sort((a, b) => a - b)).toEqual(Array.from({ length: 40 }, (_, job) => job));
});
