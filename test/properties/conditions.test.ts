import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseCondition } from '../../shared/workflow/expressions/condition.ts';
import { json, mutated, oneOf, scopesOf } from './arbitraries.ts';
import { attempt, check, runtimeWording } from './check.ts';

const { expression } = fc.letrec((tie) => {
  const joined = (...parts) =>
    fc.tuple(fc.boolean(), ...parts).map(([isBare, ...words]) => (isBare ? words.join(' ') : `(${words.join(' ')})`));
  const operand = tie('expression');
  return {
    expression: fc.oneof(
      { maxDepth: 3 },
      oneOf("${variables.a} ${variables.b} ${variables.a} 0 2 '' '2' null true undefined NaN"),
      joined(operand, oneOf('=== !== == != < <= > >= + - * / % ** & | ^ << >> >>> && || ??'), operand),
      joined(oneOf('! - + ~ typeof'), operand),
      joined(operand, oneOf('?'), operand, oneOf(':'), operand),
    ),
  };
});

test('a condition evaluates as in JavaScript, and is rejected where JavaScript throws', () => {
  check(1000, expression, json, json, (text, a, b) => {
    const inJavaScript = attempt(
      () => new Function('a', 'b', `return Boolean(${text.replace(/\$\{variables\.(.)\}/g, '$1')})`)(a, b),
      Error,
    );
    expect(attempt(() => parseCondition(text)(scopesOf({ a, b }))).value).toBe(inJavaScript.value);
  });
});

test('a corrupted condition returns a boolean or throws a readable error', () => {
  const pieces = [
    '${',
    '}',
    '(',
    ')',
    '[',
    ']',
    '.a',
    '?.',
    '.constructor',
    ' in ',
    '"',
    '`',
    '/',
    '=>',
    ';',
    '\\',
    'n',
  ];
  check(600, mutated(expression, pieces), json, (text, a) => {
    const { value, refusal } = attempt(() => parseCondition(text)(scopesOf({ a })));
    if (refusal) expect(refusal).not.toMatch(runtimeWording);
    else expect(value).toBeTypeOf('boolean');
  });
});

test.each([
  ['a long path', `\${variables.a}${'.a'.repeat(50_000)}`, 1, 'nested too deeply'],
  ['deep brackets', `${'('.repeat(50_000)}1${')'.repeat(50_000)}`, 1, 'nested too deeply'],
  ['a huge sum', Array(600).fill('${variables.a}').join('+'), 'x'.repeat(1e6), 'more than 80 MB'],
  ['an object that cannot be converted to text', '${variables.a} > 1', { toString: 1 }, 'Test one of its fields'],
])('%s is rejected', (_name, text, a, message) => {
  expect(() => parseCondition(text)(scopesOf({ a }))).toThrow(message);
});
