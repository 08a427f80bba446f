import validate from 'asl-validator';
import { expect, test } from 'vitest';
import { transitionId } from '../../shared/runtime/aws/machine-state.ts';
import { longWorkflow, synth, workflowsFolder } from '../support/synth.ts';
import { output, to } from '../support/workflows.ts';

const run = 'module.exports = async () => {};';
const definitionOf = (workflow) => synth({ workflows: workflowsFolder({ one: workflow }) }).definitions[0];
const transitionsIn = ({ States }) =>
  Object.keys(States).filter((name) => States[name].Type === 'Task' && name.includes(' to '));

test("each of the example's transitions is one state, followed by its target's Choice", () => {
  const [definition] = synth({ workflows: 'workflows/file-claims' }).definitions;
  expect(transitionsIn(definition).sort()).toEqual([
    'Check Claim to Claims',
    'Claims to Check Claim',
    'Claims to Fill Claim',
    'Claims to Sign In',
    'Claims to done',
    'Fill Claim to Submit Claim',
    'Rejected to Claims',
    'Save Receipt to Claims',
    'Sign In to Sign-in Refused',
    'Sign In to Signed In',
    'Sign-in Refused to Claims',
    'Signed In to Claims',
    'Submit Claim to Rejected',
    'Submit Claim to Save Receipt',
  ]);
  const { StartAt, States } = definition;
  const choice = States[States['Claims to Fill Claim'].Next];
  expect([StartAt, choice.Default]).toEqual(['Step', 'Step']);
  expect(choice.Choices).toContainEqual({
    Variable: '$.next',
    StringEquals: transitionId('fill_claim', 'submit_claim'),
    Next: 'Fill Claim to Submit Claim',
  });
  expect(validate(definition)).toMatchObject({ isValid: true, errors: [] });
});

test('any names give states that Step Functions accepts, and stay text', () => {
  const names = [
    'Prüfung läuft',
    '請求',
    '申請',
    'Step',
    'Finish',
    '${Token[TOKEN.1]} "\\',
    `${'long '.repeat(20)}a`,
    `${'long '.repeat(20)}b`,
    `${'long '.repeat(20)}c`,
  ];
  const nodes = names.map((name, index) => [`n${index}`, { name, run, transitions: to(`n${index + 1}`) }]);
  const definition = definitionOf({ nodes: { ...Object.fromEntries(nodes), [`n${names.length}`]: output } });
  expect(transitionsIn(definition)).toHaveLength(names.length);
  expect(transitionsIn(definition)).toContain('Prufung lauft to n1');
  expect(Object.keys(definition.States).filter((name) => !/^[ -~]{1,80}$/.test(name))).toEqual([]);
  expect(validate(definition)).toMatchObject({ isValid: true, errors: [] });
});

test('the validator notices a state that is missing', () => {
  const definition = definitionOf({ nodes: { only: output } });
  expect(validate(definition).isValid).toBe(true);
  delete definition.States.Finish;
  expect(validate(definition).isValid).toBe(false);
});

test('a step waits out a busy stack and a dead runner, and every Task has a time limit', () => {
  const { States } = definitionOf(longWorkflow(3));
  const tasks = Object.values(States).filter(({ Type }) => Type === 'Task');
  expect(tasks.filter((task) => !task.TimeoutSeconds && !task.TimeoutSecondsPath)).toEqual([]);
  for (const step of tasks.filter((task) => task.Resource.endsWith('.waitForTaskToken') && task !== States.Ask)) {
    expect(step).toMatchObject({ HeartbeatSeconds: 60, Catch: [{ ErrorEquals: ['States.ALL'], Next: 'Finish' }] });
    expect(step.Retry).toContainEqual({
      ErrorEquals: expect.arrayContaining(['Lambda.TooManyRequestsException', 'States.Timeout']),
      MaxAttempts: 2000,
      MaxDelaySeconds: 5,
      JitterStrategy: 'FULL',
    });
  }
});

test('an ask holds a task token with no heartbeat, and goes on when its time is up', () => {
  const definition = definitionOf({
    nodes: { first: { type: 'assign', set: {}, next: 'code' }, code: { type: 'ask', question: 'Code?' } },
  });
  const task = definition.States['code (ask)'];
  expect(task).toMatchObject({
    Resource: expect.stringContaining('waitForTaskToken'),
    TimeoutSecondsPath: '$.seconds',
    Catch: [{ Next: 'code (go on)' }],
  });
  expect([task.HeartbeatSeconds, validate(definition).errors]).toEqual([undefined, []]);
});

test('a fan-out is a Map over child executions, and a wait is a Wait', () => {
  const nodes = {
    first: { type: 'assign', set: {}, next: 'all' },
    all: { type: 'each', items: [1], flow: 'done', next: 'rest' },
    rest: { type: 'wait', for: '3d', next: 'done' },
    done: output,
  };
  const definition = definitionOf({ nodes });
  const { States } = definition;
  const targetsOf = (task) => States[States[task].Next].Choices.map(({ Next }) => Next);
  expect([targetsOf('first to all'), targetsOf('all to rest')]).toEqual([
    expect.arrayContaining(['all (branches)', 'all to rest']),
    expect.arrayContaining(['rest (wait)', 'rest to done']),
  ]);
  expect(States['rest (wait)']).toEqual({ Type: 'Wait', SecondsPath: '$.seconds', Next: 'rest (go on)' });
  expect(States['all (branches)']).toMatchObject({ Type: 'Map', Next: 'all (join)' });
  expect(States['all (branches)'].ItemProcessor.States['all (branch)']).toMatchObject({
    Resource: 'arn:aws:states:::states:startExecution.sync:2',
    ResultPath: null,
    Catch: [{ ErrorEquals: ['States.ALL'] }],
  });
  expect(validate(definition)).toMatchObject({ isValid: true, errors: [] });
});
