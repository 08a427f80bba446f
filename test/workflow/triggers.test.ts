import { describe, expect, test } from 'vitest';
import { compilePattern } from '../../shared/workflow/triggers/pattern.ts';
import { triggerInputs } from '../../shared/workflow/triggers/read.ts';
import { awsExpression, nextTime } from '../../shared/workflow/triggers/schedule.ts';
import { validate } from '../../shared/workflow/validate/validate.ts';
import { bundleOf } from '../support/workflows.ts';

const check = (line) =>
  validate(bundleOf({ 'workflow.yaml': `nodes: { done: { type: output } }\n${line}` }), {
    selectorProblem: () => undefined,
  });

describe('a schedule', () => {
  test.each([
    ['0 2 * * MON-FRI', 'cron(0 2 ? * 2-6 *)'],
    ['0 2 * * 0', 'cron(0 2 ? * 1 *)'],
    ['0 2 * * 5-7', 'cron(0 2 ? * 1,6-7 *)'],
    ['*/20 8-17 * * *', 'cron(0,20,40 8-17 * * ? *)'],
    [' 30  6 1,15 jan-mar,DEC * ', 'cron(30 6 1,15 1-3,12 ? *)'],
  ])('%s is %s on AWS', (cron, expression) => {
    expect(awsExpression({ cron, timezone: 'UTC' })).toBe(expression);
  });

  test('with every is a rate', () => {
    expect([60_000, 7_200_000].map((everyMs) => awsExpression({ everyMs }))).toEqual([
      'rate(1 minute)',
      'rate(120 minutes)',
    ]);
  });

  test('keeps its local time in winter and in summer', () => {
    const after = (time) =>
      new Date(nextTime({ cron: '0 2 * * MON-FRI', timezone: 'Europe/Berlin' }, Date.parse(time))).toISOString();
    expect(['2026-01-02T01:00:00Z', '2026-07-01T12:00:00Z'].map(after)).toEqual([
      '2026-01-05T01:00:00.000Z',
      '2026-07-02T00:00:00.000Z',
    ]);
  });

  test('fires once in the repeated hour when daylight saving time ends, unless it is hourly', () => {
    const after = (cron) =>
      new Date(nextTime({ cron, timezone: 'Europe/Berlin' }, Date.parse('2026-10-25T01:29:59Z'))).toISOString();
    expect(['30 2 * * *', '30 * * * *'].map(after)).toEqual(['2026-10-26T01:30:00.000Z', '2026-10-25T01:30:00.000Z']);
  });
});

test.each([
  ['schedule: "0 2 * *"', 'must have five fields'],
  ['schedule: "0 0 2 * * ?"', 'must have five fields'],
  ['schedule: "*/HHH 2 * * *"', 'must have five fields'],
  ['schedule: "0 2 L * *"', 'must have five fields'],
  ['schedule: "61 2 * * *"', 'is not valid'],
  ['schedule: "0 2 30 2 *"', 'is not valid'],
  ['schedule: "0 2 1 * MON"', 'both days of the month and weekdays'],
  ['schedule: "0 2 * * *", timezone: Europe/Berln', 'is not a time zone'],
  ['schedule: "0 2 * * *", timezone: "+02:00"', 'is not a time zone'],
  ['every: 90s', 'whole minutes'],
  ['every: 1h, timezone: UTC', 'Only a schedule has a timezone'],
  ['every: 1h, upload: a/', 'exactly one of'],
  ['inputs: {}', 'exactly one of'],
  ['evry: 1h', 'Did you mean "every"'],
  ['upload: ../key', 'must be a prefix under inbox/'],
  ['upload: a/, overlap: true', 'Only schedule and every take overlap'],
  ['upload: a/, uploads: b/', 'must be s3://bucket/prefix'],
  ['event: {}', 'event is empty'],
  ['event: { source: billing }', 'event.source must be a list'],
  ['event: { detail: { n: [{ numeric: ["~", 1] }] } }', 'event.detail.n has the rule'],
  ['event: { a: [null] }', 'which CloudFormation cannot deploy'],
  ['event: { a: [{ wildcard: a**b }] }', 'wildcard expects text with no **'],
  ['event: { a: [{ wildcard: a\\b }] }', 'wildcard expects'],
  ['event: { a: [{ wildcard: { equals-ignore-case: a } }] }', 'wildcard expects'],
  ['event: { a: [{ prefix: { equals-ignore-case: a, b: c } }] }', 'prefix expects'],
  ['event: { a: [{ numeric: ["<", 5, ">", 1] }] }', 'a lower and then a higher bound'],
  ['event: { a: [{ numeric: [">=", 5, "<=", 5] }] }', 'numeric expects'],
  ['event: { a: [{ numeric: [">", 1, "<", 5, "<", 4] }] }', 'numeric expects'],
  ['event: { a: [{ cidr: 10.0.0.1/32 }] }', 'more than one address'],
  ...['{ numeric: [">", 1] }', '{ exists: true }', '{ prefix: "" }', '[a, 1]', '[]', 'true', '[{ prefix: a }]'].map(
    (operand) => [`event: { a: [{ anything-but: ${operand} }] }`, 'anything-but expects'],
  ),
  ['every: 1h }\n  - { every: 60m', 'the same as an earlier one'],
])('the trigger { %s } fails validate, at its line', (trigger, message) => {
  expect(check(`triggers:\n  - { ${trigger} }`).problems).toMatchObject([
    { severity: 'error', line: 2 + trigger.split('\n').length, message: expect.stringContaining(message) },
  ]);
});

test("a webhook's secret must be a token", () => {
  expect(check('webhooks: [{ url: "https://a.example", secret: whsec_abc }]').problems).toMatchObject([
    { message: expect.stringContaining('not the secret itself') },
  ]);
});

test.each([
  [{ source: ['other', 'billing'], detail: { tags: ['b'] } }, true],
  [{ source: ['billing'], detail: { total: ['12'] } }, false],
  [{ source: [{ prefix: 'bill' }], detail: { file: [{ suffix: { 'equals-ignore-case': '.CSV' } }] } }, true],
  [{ detail: { file: [{ wildcard: '*.c.v' }] } }, false],
  [{ detail: { file: [{ wildcard: 'in/*.csv' }], ip: [{ cidr: '10.0.0.0/8' }], rows: { id: [2] } } }, true],
  [{ detail: { total: [{ numeric: ['>', 10, '<=', 12] }], gone: [{ exists: false }] } }, true],
  [{ detail: { total: [{ numeric: ['>', 10, '<', 12] }] } }, false],
  [{ source: [{ 'anything-but': { prefix: ['x', 'bill'] } }] }, false],
  [{ $or: [{ source: ['other'] }, { detail: { total: [{ 'anything-but': [1, 2] }] } }] }, true],
])('the pattern %j matches: %s', (pattern, matches) => {
  const detail = {
    total: 12,
    file: 'in/a.csv',
    tags: ['a', 'b'],
    ip: '10.1.2.3',
    rows: [{ id: 1 }, { id: 2 }],
  };
  expect(compilePattern(pattern)({ source: 'billing', detail })).toBe(matches);
});

test('a pattern has at most 2,048 characters, and 1,000 combinations', () => {
  const ofLength = (length) => ({ a: ['x'.repeat(length - '{"a":[""]}'.length)] });
  const choices = (count) => ({ $or: Array.from({ length: count }, (_, n) => ({ n: [n] })) });
  const combined = (count) => ({ a: choices(10), b: choices(10), c: choices(count) });
  expect(compilePattern(ofLength(2048))(ofLength(2048))).toBe(true);
  expect(() => compilePattern(ofLength(2049))).toThrow('more than 2,048 characters');
  expect(compilePattern(combined(10))({ a: { n: 1 }, b: { n: 2 }, c: { n: 3 } })).toBe(true);
  expect(() => compilePattern(combined(11))).toThrow('more than 1,000 combinations');
});

test("a trigger's inputs come from its event, whose text is not expanded again", () => {
  const [trigger] = check(
    'triggers: [{ every: 1h, inputs: { id: "${event.detail.id}", note: "No. ${event.detail.id}", miss: "${event.none}", nested: "${event.detail.nested}", empty: null } }]',
  ).workflow.triggers;
  expect(triggerInputs(trigger, { detail: { id: 7, nested: '${event.detail.id}' } })).toEqual({
    id: 7,
    note: 'No. 7',
    nested: '${event.detail.id}',
    empty: null,
  });
});
