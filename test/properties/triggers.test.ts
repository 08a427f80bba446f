import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compilePattern } from '../../shared/workflow/triggers/pattern.ts';
import { triggerInputs } from '../../shared/workflow/triggers/read.ts';
import { awsExpression, nextTime } from '../../shared/workflow/triggers/schedule.ts';
import { json, jsonOf, key, mutated, oneOf, textOf } from './arbitraries.ts';
import { attempt, check, runtimeWording } from './check.ts';

describe('a pattern', () => {
  const matches = (rule, value) => compilePattern({ a: [rule] })({ a: value });

  test('of text matches what the same regular expression matches', () => {
    const sources = { a: 'a', b: 'b', '.': '\\.', '*': '.*', '\\*': '\\*', '\\\\': '\\\\' };
    const pieces = fc
      .array(fc.constantFrom(...'**aaa', ...Object.keys(sources)), { maxLength: 5 })
      .filter((parts) => !parts.some((part, index) => part === '*' && parts[index + 1] === '*'));
    check(
      1000,
      pieces,
      fc.oneof(textOf(['a'], 3), textOf([...'aaAb.*\\\n'], 4)),
      textOf([...'aAb'], 2).filter(Boolean),
      (parts, value, text) => {
        const expression = new RegExp(`^${parts.map((part) => sources[part]).join('')}$`, 's');
        expect(matches({ wildcard: parts.join('') }, value)).toBe(expression.test(value));
        expect(matches({ 'anything-but': { prefix: text } }, value)).toBe(!new RegExp(`^${text}`).test(value));
        expect(matches({ suffix: { 'equals-ignore-case': text } }, value)).toBe(
          new RegExp(`${text}$`, 'i').test(value),
        );
      },
    );
  });

  test('that compiles can be matched against any event', () => {
    const name = oneOf('prefix suffix equals-ignore-case wildcard anything-but numeric cidr exists other');
    const { rule } = fc.letrec((tie) => ({
      rule: fc
        .tuple(
          name,
          fc.oneof(
            { maxDepth: 2 },
            json,
            fc.array(fc.constantFrom('<', '>=', 1), { maxLength: 4 }),
            mutated(oneOf('10.0.0.0/8 fe80::/64'), [...'0/:.', '%a']),
            tie('rule'),
          ),
        )
        .map((entry) => Object.fromEntries([entry])),
    }));
    check(
      600,
      fc.oneof(key, oneOf('$or')),
      fc.array(fc.oneof(rule, json), { maxLength: 2 }),
      json,
      (field, rules, a) => {
        const { value, refusal } = attempt(() => compilePattern({ [field]: rules }));
        if (refusal) expect(refusal).toMatch(/such as|Use one of| expects |Test for it/);
        else expect(value({ [field]: a })).toBeTypeOf('boolean');
      },
    );
  });

  test('handles long text, and rejects a nested list, as EventBridge does', () => {
    expect(matches({ wildcard: '*/*/*/*/*.csv' }, '/'.repeat(100_000))).toBe(false);
    expect(() => matches(['a'], 'a')).toThrow('must be a list of what to match');
  });
});

test("an event's data reaches the inputs as it is", () => {
  check(200, jsonOf(oneOf('${event.b} ${variables.b} $&')), (a) => {
    expect(triggerInputs({ inputs: { x: ['${event.a}'] } }, { a, b: 'expanded' })).toEqual({ x: [a] });
  });
});

describe('a schedule', () => {
  const field = (min, max, ...names) => {
    const value = fc.oneof(fc.integer({ min, max }), fc.constantFrom(min, max, ...names));
    const item = fc.oneof(
      value,
      fc.tuple(value, value).map((ends) => ends.toSorted((a, b) => a - b).join('-')),
      fc.tuple(fc.oneof(oneOf('*'), value), fc.integer({ min: 1, max: 7 })).map((parts) => parts.join('/')),
    );
    return fc.oneof(
      oneOf('*'),
      fc.array(item, { minLength: 1, maxLength: 2 }).map((items) => items.join()),
    );
  };
  const cron = fc
    .tuple(field(0, 59), field(0, 23), field(1, 31), field(1, 12, 'JUL'), field(0, 7, 'WED', 'thu'))
    .map((fields) => fields.join(' '));
  const isIn = (list, value) =>
    /[*?]/.test(list) ||
    list.split(',').some((range) => value >= Number(range.split('-')[0]) && value <= Number(range.split('-').at(-1)));

  test('fires locally at a time that matches its AWS expression, or is rejected', () => {
    const written = fc.oneof(cron, mutated(cron, [...'0 9*/-,#?LH', 'LLL', 'HHH', 'FEB']));
    check(200, written, fc.integer({ min: 1.7e9, max: 2e9 }), (text, seconds) => {
      const { value, refusal } = attempt(() => awsExpression({ cron: text }));
      if (refusal) return void expect(refusal).not.toMatch(runtimeWording);
      expect(value).toMatch(/^cron\((([\d,-]+|[*?]) ){5}\*\)$/);
      const at = new Date(nextTime({ cron: text, timezone: 'UTC' }, seconds * 1000));
      const parts = [at.getUTCMinutes(), at.getUTCHours(), at.getUTCDate(), at.getUTCMonth() + 1, at.getUTCDay() + 1];
      const lists = value.slice(5).split(' ');
      expect(parts.filter((part, index) => !isIn(lists[index], part))).toEqual([]);
    });
  });

  test('that is extremely long is rejected', () => {
    expect(() => awsExpression({ cron: `${'1,'.repeat(2e6)}1 * * * *` })).toThrow('is too long');
    expect(() => awsExpression({ everyMs: 6e40 })).toThrow('whole minutes');
  });
});
