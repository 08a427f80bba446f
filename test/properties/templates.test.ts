import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseInstructions, renderInstructions } from '../../shared/workflow/expressions/instructions.ts';
import { expand, expandName, expandText } from '../../shared/workflow/expressions/templates.ts';
import { json, jsonOf, key, oneOf, scopesOf, textOf } from './arbitraries.ts';
import { attempt, check } from './check.ts';

const templateLike = textOf(['${variables.b}', '${', 'variables.b}', '{{.b}}', '{{', '}}', '$&', "$'", '$1', 'x'], 4);
const shown = (value) => (typeof value === 'string' ? value : JSON.stringify(value));

describe('a placeholder', () => {
  test('is replaced by its data, which is never expanded again', () => {
    const around = textOf(['$', '{', '}', ' ', 'x'], 3);
    check(200, jsonOf(templateLike), around, fc.constantFrom('', ' ', '\n '), (a, text, gap) => {
      const [scopes, placeholder] = [scopesOf({ a, b: 'expanded' }), `\${${gap}variables.a${gap}}`];
      expect(expand({ [placeholder]: [placeholder, `${placeholder}${text}${placeholder}`] }, scopes)).toEqual({
        [placeholder]: [a, shown(a) + text + shown(a)],
      });
    });
  });

  test('finds own keys only', () => {
    check(300, json, fc.array(key, { minLength: 1, maxLength: 3 }), (data, keys) => {
      const step = (value, name) =>
        value instanceof Object ? Object.getOwnPropertyDescriptor(value, name)?.value : undefined;
      expect(expand(`\${variables.${keys.join('.')}}`, scopesOf(data))).toEqual(keys.reduce(step, data) ?? null);
    });
  });

  test('cannot multiply large data without bound', () => {
    const scopes = scopesOf({ a: 'x'.repeat(1e6) });
    const many = Array(1000).fill('${variables.a}');
    expect(() => expand(many, scopes)).toThrow('more than 80 MB');
    expect(() => expandText(many.join(''), scopes)).toThrow('more than 80 MB');
    expect(() => expandName('lock', many.join(''), scopes)).toThrow('more than 80 MB');
  });

  test('that is never closed stays text', () => {
    const open = `\${variables.${' '.repeat(1e6)}`;
    expect(expand(open, scopesOf({})) === open).toBe(true);
  });
});

describe('instructions', () => {
  test('insert data unchanged, and transform only their own text', () => {
    check(200, fc.array(templateLike, { maxLength: 3 }), (a) => {
      const text = renderInstructions('x{{range .a}}y{{.}}{{else}}z{{end}}', { a, b: 'expanded' }, (authored) =>
        authored.toUpperCase(),
      );
      expect(text).toBe(`X${a.map((item) => `Y${item}`).join('') || 'Z'}`);
    });
  });

  test('that parse can be rendered with any data', () => {
    const operand = oneOf('. .a .b $.a .a.0 $ 1 "x" "\\"" (len.a) true ( )');
    const value = fc
      .tuple(oneOf('not and or eq ne lt le gt ge len index'), fc.array(operand, { minLength: 1, maxLength: 2 }))
      .map(([name, operands]) => `${name} ${operands.join(' ')}`);
    const { template } = fc.letrec((tie) => ({
      template: fc.oneof(
        { maxDepth: 2 },
        value.map((text) => `{{${text}}}`),
        textOf(['{{', '}}', '{{end}}', '{{else}}', '{{- ', ' -}}', '/*', '.a', 'if ', '"'], 5),
        fc
          .tuple(oneOf('if range with'), fc.oneof(operand, value), tie('template'), tie('template'))
          .map(([keyword, subject, body, other]) => `{{${keyword} ${subject}}}${body}{{else}}${other}{{end}}`),
      ),
    }));
    check(1000, template, json, json, (text, a, b) => {
      const { refusal } = attempt(() => parseInstructions(text));
      if (refusal) expect(refusal).toMatch(/\. (Remove|Add|Write) /);
      else expect(renderInstructions(text, { a, b })).toBeTypeOf('string');
    });
  });

  test('handle long text and long lists', () => {
    const a = Array(100_000).fill(1);
    expect(renderInstructions('{{'.repeat(400_000), {})).toHaveLength(800_000);
    expect(renderInstructions('{{range .a}}{{if $.a}}x{{end}}{{end}}', { a })).toHaveLength(a.length);
    expect(() => parseInstructions(`{{and ${a.join(' ')}}}`)).toThrow('over 1,000 characters');
    expect(renderInstructions('{{lt .a 1}}', { a: { toString: 1 } })).toBe('false');
  });
});
