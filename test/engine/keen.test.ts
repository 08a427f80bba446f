import { stringify } from 'yaml';
import { expect, test } from 'vitest';
import { runWorkflow } from '../support/engine.ts';
import { agent, helper, keenFiles, start, systemCall } from '../support/keen.ts';
import { model } from '../support/model.ts';
import { site } from '../support/site.ts';

const pairs = (...rows) => rows.map(([key, value]) => ({ key, value }));
const note = (text) => ({ value: 'note.js', keyValuePairs: pairs(['text', text], ['', '']) });
const scripts = {
  'src/scripts/note.js': `import Session from 'system/session';
    export async function exec({ text }) {
      if (text === 'throw') throw new Error('No');
      Session.setSessionValue(text, true);
      return (dictionary.notes = [...(dictionary.notes ?? []), text]);
    }`,
  'src/scripts/count.js':
    "import Session from 'system/session'; export const exec = () => [dictionary.notes, Session.hasSessionKey('aside')];",
};
const flows = {
  Project: {
    startNode_1: { label: 'Start', next_1: ['assignmentNode_1'] },
    noteNode_1: { label: 'Read me' },
    assignmentNode_1: {
      keyValuePairs: pairs(['a', 'first'], ['b', '${dictionary.a}'], ['a', 'second']),
      next_1: ['loopNode_1'],
    },
    loopNode_1: {
      value: 'dictionary.rows',
      setto: '${dictionary.at.row}',
      next_2: ['conditionNode_1'],
      next_1: ['runFlowNode_1'],
    },
    conditionNode_1: { value: '${dictionary.at.row.n} > 1', next_1: ['scriptNode_big'], next_2: ['joinNode_1'] },
    scriptNode_big: { ...note('big ${dictionary.at.row.n}'), next_1: ['joinNode_1'] },
    joinNode_1: { next_1: ['loopNode_1'] },
    runFlowNode_1: { value: 'Helpers-Risky', next_1: ['parallelInNode_1'] },
    parallelInNode_1: { wait: ['parallelFlowNode_1', 'parallelFlowNode_2'], next_1: ['parallelContextNode_1'] },
    parallelFlowNode_1: { value: 'Helpers-Aside' },
    parallelFlowNode_2: { value: 'Helpers-Ask' },
    parallelContextNode_1: {
      contextCollection: '${dictionary.rows}',
      pipe: 'Helpers-Aside',
      next_1: ['jumpFlowNode_1'],
    },
    jumpFlowNode_1: { value: 'Helpers-Last' },
  },
  Helpers: {
    startNode_1: { label: 'Risky', next_1: ['scriptNode_throw'] },
    scriptNode_throw: { ...note('throw'), error: ['scriptNode_caught'] },
    scriptNode_caught: { ...note('caught'), next_1: ['endNode_1'] },
    endNode_1: {},
    startNode_2: { label: 'Aside', next_1: ['scriptNode_aside'] },
    scriptNode_aside: note('aside'),
    startNode_3: { label: 'Ask', next_1: ['agentNode_1'] },
    agentNode_1: {
      agentId: 'clerk',
      prompts: [{ role: 'system', content: 'Be brief.' }],
      agentResponseProperty: 'answer',
    },
    startNode_4: { label: 'Last', next_1: ['scriptNode_count'] },
    scriptNode_count: { value: 'count.js' },
  },
};

test.each(['json', 'flow'])('a project of .%s files runs, with every kind of node', async (extension) => {
  const record = await runWorkflow(
    { files: { ...scripts, ...keenFiles(flows, extension) } },
    { inputs: { rows: [{ n: 1 }, { n: 2 }] } },
  );
  expect([record.status, record.response]).toEqual(['completed', [['big 2', 'caught'], true]]);
  expect(record.dictionary).toMatchObject({
    a: 'second',
    b: 'first',
    rows: [1, 2].map((n) => ({ n, notes: ['aside'] })),
  });
});

test('a run can choose its entry, and an agentNode needs the model', async () => {
  const record = await runWorkflow(
    { files: { ...scripts, ...keenFiles(flows, 'json') } },
    { request: { entry: 'Helpers-Ask' } },
  );
  expect(record).toMatchObject({ status: 'failed', reason: 'model_unavailable', error: { node: 'agentNode_1' } });
});

test.each([
  [undefined, 'Choose one with --entry: Helpers-Risky, Helpers-Aside'],
  ['Helpers-ask', 'Did you mean "Helpers-Ask"?'],
])('the entry %s is refused', async (entry, message) => {
  await expect(
    runWorkflow({ files: keenFiles({ Helpers: flows.Helpers }, 'flow') }, { request: { entry } }),
  ).rejects.toThrow(message);
});

/** Runs a project whose scripts are the given functions. */
async function runProject(replies, { flows, scripts = {}, tools, extension = 'flow', ...settings }, options = {}) {
  const scripted = await model(replies);
  const modules = ['Agent', 'Chat', 'Dictionary', 'Http', 'Secrets', 'Settings'];
  const imports = modules.map((name) => `import ${name} from 'system/${name.toLowerCase()}';`).join(' ');
  const reply = `const reply = (prompt) => Agent.setRootAgentPrompt(toolOptions.toolContext.agentId,
    { prompt, sessionID: toolOptions.agentNode.flowContext.sessionId });`;
  const sources = Object.entries(scripts).map(([name, exec]) => [
    `src/scripts/${name}.js`,
    `${imports} ${reply} export const exec = ${exec};`,
  ]);
  const files = {
    ...keenFiles(flows, extension),
    ...Object.fromEntries(sources),
    ...(tools && { 'src/keen-tools.json': JSON.stringify({ tools }) }),
    'stepwright.yaml': stringify({ model: scripted.name, ...settings }),
  };
  const record = await runWorkflow({ files }, { ...options, model: scripted });
  return { ...record, turns: scripted.turns, said: scripted.turns.map(({ parts }) => parts.map(({ text }) => text)) };
}

const down = { status: 400, message: 'Down' };

test('an agent calls scripts and flows as tools, with settings and secrets, and its fallback goes on with them', async () => {
  const library = await site({
    '/books': ({ headers }, response) => void response.writeHead(404).end(`No shelf for ${headers['x-key']}`),
  });
  const parameters = { temperature: 0.3, top_p: 0.9, maxTokens: 200, reasoningEffort: 1 };
  const flows = {
    Desk: {
      startNode_1: start('agentNode_1'),
      agentNode_1: agent('desk', 'Main.', { llm: { parameters }, error: ['agentNode_2'] }),
      agentNode_2: agent('desk', 'Fallback. ${dictionary.note}'),
    },
    Expert: {
      startNode_2: start('scriptNode_1'),
      scriptNode_1: { value: 'brief.js', next_1: ['agentNode_3'] },
      agentNode_3: agent('expert', 'Expert.', {
        specialRules: helper.specialRules.slice(0, 1),
        next_1: ['scriptNode_2'],
      }),
      scriptNode_2: { value: 'report.js' },
    },
  };
  const scripts = {
    'tools/find': async (props) => {
      const [url, branch, none] = Settings.getMany('url', 'branch', 'toString');
      const found = await Http.getJson(`${url}/books`, { headers: { 'x-key': Secrets.get('KEY') } });
      const { options, path, agentId } = toolOptions.toolContext;
      reply(JSON.stringify([found, branch, none, Secrets.has('OTHER'), props, options, path, agentId]));
    },
    'tools/mute': () => 'Not a reply',
    brief: () =>
      void Agent.setRootAgentPrompt('expert', {
        prompt: toolOptions.toolContext.options.context,
        sessionID: flowContext.sessionId,
      }),
    report: () => {
      dictionary.note = 'Asked.';
      reply(Agent.getAgentLastResponseBySessionId('expert', flowContext.sessionId).response);
    },
  };
  const tools = [
    { name: 'Find Book', type: 'script', entry: 'tools/find.js' },
    { name: 'Mute', type: 'script', entry: 'tools/mute.js' },
    { name: 'Ask Expert', type: 'flow', entry: 'Expert-Start' },
  ];
  const calls = [
    systemCall('Find Book', 'Emma'),
    systemCall('Nothing'),
    '<SYSTEM CALL>?</SYSTEM CALL>',
    systemCall('Ask Expert', 'Who?'),
  ];
  const { said, turns, ...record } = await runProject(
    [...calls, systemCall('Mute'), 'Austen.', down, 'By Austen.'],
    { flows, scripts, tools, settings: { url: 'http://unused.invalid', branch: 7 } },
    {
      site: library,
      credentials: { KEY: 'shelf-key-123' },
      request: { entry: 'Desk-Start', message: 'Who wrote Emma?', settings: { url: library.url } },
    },
  );
  expect(record).toMatchObject({ status: 'completed', response: 'By Austen.' });
  expect(library.requests.map(({ headers }) => headers['x-key'])).toEqual(['shelf-key-123']);
  expect(turns[0]).toMatchObject({
    temperature: 0.3,
    maxOutputTokens: 200,
    raw: expect.stringContaining('"top_p":0.9'),
  });
  expect(said.slice(4, 6)).toEqual([
    ['Expert.', 'Who?'],
    ['Expert.', 'No tool response'],
  ]);
  const found = { ok: false, status: 404, body: 'No shelf for ##KEY##' };
  const results = [
    JSON.stringify([found, 7, null, false, {}, { tool: 'Find Book', context: 'Emma' }, 'tools/find.js', 'desk']),
    'The requested tool does not exist.',
    'Could not parse the SYSTEM CALL block.',
    'Austen.',
  ];
  expect(said.at(-1)).toEqual([
    'Fallback. Asked.',
    'Who wrote Emma?',
    ...calls.flatMap((text, at) => [text, results[at]]),
  ]);
});

test('branches that share an agent each get their own prompt, and a failed answer can be deleted', async () => {
  const flows = {
    Project: {
      startNode_1: start('parallelInNode_1'),
      parallelInNode_1: { next_1: ['scriptNode_collect'] },
      ...Object.fromEntries(
        ['A', 'B', 'C'].map((name) => [
          `parallelFlowNode_${name}`,
          { value: `Review-${name}`, next_1: ['parallelInNode_1'] },
        ]),
      ),
      scriptNode_collect: { value: 'collect.js' },
    },
    Review: {
      ...Object.fromEntries(
        ['A', 'B', 'C'].flatMap((label) => [
          [`startNode_${label}`, { label, next_1: [`scriptNode_${label}`] }],
          [`scriptNode_${label}`, { value: 'ask.js', keyValuePairs: pairs(['part', label]), next_1: ['agentNode_1'] }],
        ]),
      ),
      agentNode_1: agent('reviewer', 'Review.', { ...helper, error: ['scriptNode_drop'] }),
      scriptNode_drop: { value: 'drop.js' },
    },
  };
  const scripts = {
    ask: ({ part }) => {
      const prompt = `${Agent.getRootAgentPrompt('editor').prompt} ${part}`;
      Agent.setRootAgentPrompt('reviewer', { prompt, sessionID: flowContext.sessionId, channel: 'reviews' });
      Agent.setAgentResponse({ agentID: 'ids', response: flowContext.flowId });
    },
    drop: () =>
      Chat.writeOut(Agent.deleteAgentResponse('reviewer', { channel: 'reviews', sessionID: flowContext.sessionId })),
    collect: () => {
      const flowID = Agent.getAgentLastResponse('ids').response;
      Chat.writeFiles([{ content: 'No name' }, { url: 'elsewhere' }]);
      return [
        Agent.getChannelResponses('reviews')
          .map(({ response }) => response)
          .sort(),
        [
          Agent.deleteAgentPrompt('reviewer'),
          Agent.deleteAgentPrompts('reviewer'),
          Agent.deleteAgentPrompts('reviewer'),
        ],
        [
          Agent.deleteAgentResponses('reviewer'),
          Agent.getChannelResponses('reviews'),
          Agent.getAgentLastResponses('ids').length,
        ],
        [Dictionary.closeDictionary(flowID), Dictionary.closeDictionary(flowID), Dictionary.closeDictionary('none')],
      ];
    },
  };
  const replies = ({ task }) => (task.endsWith('B') ? down : `Read ${task}`);
  const { response, events, download } = await runProject(
    replies,
    { flows, scripts },
    { request: { message: 'Part' } },
  );
  expect(response).toEqual([
    ['Read Part A', 'Read Part C'],
    [false, 1, 0],
    [1, [], 3],
    [true, false, false],
  ]);
  expect(events.filter(({ type }) => type === 'chat.out').map(({ text }) => text)).toEqual([
    'true',
    expect.stringContaining('elsewhere'),
  ]);
  expect(String(await download('file'))).toBe('No name');
});

const listFlows = {
  Project: {
    startNode_1: start('assignmentNode_1'),
    assignmentNode_1: {
      keyValuePairs: pairs(['list', '${Array([1, 2, "${dictionary.last}"])}']),
      next_1: ['loopNode_1'],
    },
    loopNode_1: {
      value: 'dictionary.list',
      setto: 'dictionary.item',
      next_2: ['scriptNode_1'],
      next_1: ['loopNode_2'],
    },
    scriptNode_1: { value: 'grow.js', keyValuePairs: pairs(['item', '${dictionary.item}']), next_1: ['loopNode_1'] },
    loopNode_2: {
      value: 'dictionary.none',
      setto: 'dictionary.item',
      next_2: ['scriptNode_1'],
      next_1: ['parallelContextNode_1'],
    },
    parallelContextNode_1: { contextCollection: 'dictionary.none', pipe: 'Project-Start', next_1: ['agentNode_1'] },
    agentNode_1: { prompts: [{ role: 'user', content: 'Say: {{input}}' }], next_1: ['agentNode_2'] },
    agentNode_2: agent(undefined, 'Again.', { ...helper, next_1: ['endNode_1'] }),
    endNode_1: { next_1: ['endNode_1'] },
  },
};

test("a compiled module loops over its list as it was, skips a missing one, and goes on after a model's failure", async () => {
  const grow = ({ item }) => void dictionary.list.push(item);
  const { said, ...record } = await runProject(
    [{ text: 'Cut', isCutOff: true }, down],
    { flows: listFlows, scripts: { grow }, extension: 'js' },
    { inputs: { last: 3 }, request: { message: '${dictionary.last}' } },
  );
  expect(record).toMatchObject({ status: 'completed', response: expect.stringContaining('Down') });
  expect(record.dictionary).toEqual({ last: 3, item: 3, list: [1, 2, 3, 1, 2, 3] });
  expect(said).toEqual([['Say: ${dictionary.last}'], ['Again.', '${dictionary.last}']]);
  expect(record.logs).toEqual([expect.stringContaining('cut off')]);
});

test('with "keen: reference", a project gets the body from system/http, props as text and a failure of its run', async () => {
  const flows = {
    Project: {
      startNode_1: start('scriptNode_1'),
      scriptNode_1: { value: 'get.js', keyValuePairs: pairs(['n', '${dictionary.n}']), next_1: ['agentNode_1'] },
      agentNode_1: agent('desk', 'Hello.', { next_1: ['endNode_1'] }),
      endNode_1: {},
    },
  };
  const get = async ({ n }) => [n, await Http.getJson(dictionary.site), Agent.getRootAgentPrompt('test').prompt];
  const options = { site: await site({ '/': '{"a":1}' }), inputs: { n: 1 }, request: { message: 'Hi' } };
  const record = await runProject([down], { flows, scripts: { get }, keen: 'reference' }, options);
  expect(record).toMatchObject({ reason: 'model_error', response: ['1', { a: 1 }, 'Hi'] });
});

test("a project with no sign of 15.3 keeps the reference page's system/http and props, until it shows one", async () => {
  const node = { value: 'get.js', keyValuePairs: pairs(['n', '${dictionary.n}']) };
  const flows = { Project: { startNode_1: start('scriptNode_1'), scriptNode_1: node } };
  const options = { site: await site({ '/': '{"status":"open"}' }), inputs: { n: 1 } };
  const responseOf = async (get) => (await runWorkflow({ files: olderProject(flows, get) }, options)).response;
  expect(await responseOf('return [n, (await Http.getJson(dictionary.site)).status];')).toEqual(['1', 'open']);
  const current = 'const { status, body } = await Http.getJson(dictionary.site); return [n, status, body];';
  expect(await responseOf(current)).toEqual([1, 200, { status: 'open' }]);

  function olderProject(nodes, body) {
    const script = `import Http from 'system/http'; export const exec = async ({ n }) => { ${body} };`;
    return { ...keenFiles(nodes, 'json'), 'src/scripts/get.js': script };
  }
});

test('a message that could be for either of two agents is refused, until rootAgent names one', async () => {
  const flows = {
    Project: {
      startNode_1: start('agentNode_1'),
      agentNode_1: agent('first', 'One.', { next_1: ['agentNode_2'] }),
      agentNode_2: agent('second', 'Two.'),
    },
  };
  const options = { request: { message: 'Hi' } };
  await expect(runProject([], { flows }, options)).rejects.toThrow('first, second. Name one as rootAgent');
  const { said, response } = await runProject(['1', '2'], { flows, rootAgent: 'second' }, options);
  expect([said, response]).toEqual([[['One.'], ['Two.', 'Hi']], '2']);
});
