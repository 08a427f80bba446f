import { describe, expect, test } from 'vitest';
import { parseCondition } from '../../shared/workflow/expressions/condition.ts';
import { toMermaid } from '../../shared/workflow/model/mermaid.ts';
import { validate } from '../../shared/workflow/validate/validate.ts';
import { keenFiles } from '../support/keen.ts';
import { bundleOf } from '../support/workflows.ts';

const check = (files) => validate(bundleOf(files), { selectorProblem: () => undefined });
const problemsOf = (files) => check(files).problems.map(({ file, line, message }) => `${file}:${line} ${message}`);
const beginning = (...texts) => texts.map((text) => expect.toSatisfy((problem) => problem.startsWith(text), text));

test('every problem of the nodes and their scripts is reported once, with its file and line', () => {
  const workflow = `nodes:
  a: { type: script, script: a.js, props: { x: '\${dict.x}' }, next: [b, nowhere] }
  a2: { type: script, script: a.js }
  b: { type: script, script: ../outside.js }
  c: { type: script, script: missing.js }
  d: { type: loop, items: dictionary.rows, as: row }
  e: { type: each, items: [], flow: a, concurrency: 41, tolerateFailures: some }
  f: { type: wait, for: soon }
  g: { type: condition, if: 'check()', els: a }
  h: { type: parallel, flows: [] }
  i: { type: script, script: '\${dictionary.any}.js' }
`;
  const files = {
    'workflow.yaml': workflow,
    'src/scripts/a.js': "import './helper.js';\nimport 'lodash';",
    'src/scripts/helper.js': '\n\nlet let;',
  };
  expect(problemsOf(files)).toEqual(
    beginning(
      'src/scripts/a.js:1 The script exports no exec function',
      "src/scripts/a.js:2 Cannot import 'lodash'",
      'src/scripts/helper.js:3',
      'workflow.yaml:2 ${dict.x} is not a placeholder',
      'workflow.yaml:2 There is no node "nowhere"',
      'workflow.yaml:4 The script "../outside.js" is outside src/scripts/',
      'workflow.yaml:5 The script src/scripts/missing.js does not exist',
      'workflow.yaml:6 nodes.d.body is required',
      'workflow.yaml:6 nodes.d.items must be a list, or one placeholder',
      'workflow.yaml:7 nodes.e.concurrency must be at most 40',
      'workflow.yaml:7 nodes.e.tolerateFailures must be true, false or how many',
      'workflow.yaml:8 Cannot wait for "soon"',
      'workflow.yaml:9 A condition takes only literals, placeholders and operators, and no call',
      'workflow.yaml:9 Unknown field "els". Did you mean "else"?',
      'workflow.yaml:10 nodes.h.flows must not be empty',
    ),
  );
});

describe('a condition', () => {
  test.each([
    ["'${dictionary.a}' === 'x'", 'Remove the quotes'],
    ['`${dictionary.a}`', 'no template literal'],
    ['${dictionary.a}.includes("x")', 'no call'],
    ['${dictionary.a} === paid', 'the bare name paid'],
    ['${dictionary.a} = 1', 'no assignment'],
    ['${dict.a} > 1', '${dict.a} is not a placeholder'],
    ['/a/', 'no regular expression'],
    ['true; false', 'one expression'],
    ['1 >', 'does not parse'],
  ])('%s is rejected', (text, message) => {
    expect(() => parseCondition(text)).toThrow(message);
  });
});

test("an llm node's tools are checked where they are written", () => {
  const workflow = `nodes:
  ask:
    type: llm
    temperature: 3
    tools:
      bad name: { description: A, flow: ask }
      both: { description: A, flow: ask, script: a.js }
      flow: { description: A, flow: gone, idempotent: true }
      list: { description: A, script: gone.js, schema: { type: array }, retry: {} }`;
  const files = {
    'workflow.yaml': workflow,
    'src/scripts/a.js': "import 'system/secrets'; export const exec = () => 1;",
  };
  expect(problemsOf(files).join('\n')).toMatch(
    /a.js:1 Cannot import[^]*:4 nodes.ask.temperature[^]*:6 A tool's name[^]*:7 The tool "both"[^]*:8 There is no node "gone"[^]*:8 idempotent is for[^]*:9 The script src.scripts.gone.js[^]*:9 .*type: object[^]*:9 A retry/,
  );
});

describe('a Keen project', () => {
  const start = (next) => ({ startNode_1: { label: 'Start', next_1: [next] } });

  test.each(['json', 'flow'])('has its problems reported in its own .%s files', (extension) => {
    const problemsIn = (flow) =>
      problemsOf(keenFiles({ Project: flow }, extension)).map((problem) =>
        problem.replace(`.${extension}`, '.x').replace(/:[1-9]\d+ /, ':N '),
      );
    expect(
      problemsIn({ ...start('webhookNode_1'), webhookNode_1: {}, runFlowNode_1: { value: 'Project-Stat' } }),
    ).toEqual(
      beginning(
        'src/flows/Project.x:N The kind webhookNode is not supported',
        'src/flows/Project.x:N There is no entry "Project-Stat". Did you mean "Project-Start"?',
      ),
    );
    expect(problemsIn({ ...start('scriptNode_1'), scriptNode_1: { value: 'gone.js' } })).toEqual(
      beginning('src/flows/Project.x:N The script src/scripts/gone.js does not exist'),
    );
  });

  test('is read with a BOM and CRLF, from the compiled file where there are both, and says which nodes call the model', () => {
    const [[file, compiled]] = Object.entries(
      keenFiles({ Prüfung: { ...start('agentNode_1'), agentNode_1: { agentId: 'clerk' } } }, 'json'),
    );
    const { workflow, problems, modelUses } = check({
      [file]: `\uFEFF${compiled.replaceAll('\n', '\r\n')}`,
      'src/flows/Prüfung.flow': 'stale',
    });
    expect([problems, [...workflow.entries.keys()], modelUses]).toEqual([
      [],
      ['Prüfung-Start'],
      [{ node: 'agentNode_1', reasons: ['it is an llm node'] }],
    ]);
    expect(toMermaid(workflow)).toContain('n0 --> n1');
  });

  test('has what cannot be supported refused by name', () => {
    const problemsIn = (nodes, files = {}) =>
      problemsOf({ ...keenFiles({ Project: { ...start(Object.keys(nodes)[0]), ...nodes } }, 'flow'), ...files }).join(
        '\n',
      );
    const llm = { company: 'google', model: 'gemini-x', parameters: { thinkingBudget: 5, effort: 'lots' } };
    expect(
      problemsIn({ agentNode_1: { agentId: '${dictionary.id}', llm, specialRules: [{ type: 'skip-all' }] } }),
    ).toMatch(
      /agentId cannot[^]*provider "google"[^]*"thinkingBudget" is not[^]*effort cannot be lots[^]*rule "skip-all"/,
    );
    const wired = {
      agentNode_1: { summary: ['loopNode_1'], next_1: ['summarizerNode_1'] },
      loopNode_1: { value: 'dictionary.a', setto: 'session.b' },
      summarizerNode_1: { error: ['summarizerNode_1'] },
      assignmentNode_1: { keyValuePairs: [{ key: 'a', value: '${Array([b])}' }] },
    };
    const tools = [
      { name: 'A', type: 'flow', entry: 'Project-Stat' },
      { name: 'A', type: 'script', entry: 'a.js' },
    ];
    expect(problemsIn(wired, { 'src/keen-tools.json': JSON.stringify({ tools }) })).toMatch(
      /A summary edge[^]*Only a summary[^]*key of the session[^]*never back[^]*Array\(\[b\]\)[^]*keen-tools.json:1 There is no entry[^]*Two tools/,
    );
    const source = `import Http from 'system/http'; import Agent from 'system/agent';
      export const exec = () => [Agent.deleteChannel('a', { affectDB: true }), Agent.getRootAgentPrompt(name), Http.get(url)];`;
    const files = { 'src/scripts/a.js': source, 'stepwright.yaml': 'maxSteps: 0' };
    expect(problemsIn({ scriptNode_1: { value: 'a.js' } }, files)).toMatch(
      /no node or script here names[^]*affectDB[^]*keen: reference[^]*stepwright.yaml:1 maxSteps/,
    );
  });

  test('that is broken, or has no start, is rejected', () => {
    expect(problemsOf({ 'src/flows/A.flow': '{ "nodes": 5 }', 'src/flows/B.json': '{' })).toEqual(
      beginning('src/flows/A.flow:1 nodes must be a list', 'src/flows/B.json:1'),
    );
    expect(() => check({ 'src/flows/A.json': '{}' })).toThrow('has a startNode');
  });
});
