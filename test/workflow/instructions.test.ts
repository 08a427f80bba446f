import { expect, test } from 'vitest';
import { parseInstructions, renderInstructions } from '../../shared/workflow/expressions/instructions.ts';

const data = {
  name: 'Zoë {{.secret}}',
  secret: 's',
  claim: { id: 7, lines: [{ code: 'A' }, { code: 'B' }] },
  none: [],
  zero: 0,
  größe: 2,
};

test.each([
  ['Hi {{.name}}, {{ .claim.id }} {{.größe}}', 'Hi Zoë {{.secret}}, 7 2'],
  ['{{.claim.lines}}', '[{"code":"A"},{"code":"B"}]'],
  ['{{.missing.deep}} {{.constructor}} {{.zero}}', '<no value> <no value> 0'],
  ['{{if .none}}a{{else if .zero}}b{{else}}c{{end}}d', 'cd'],
  ['{{range .claim.lines}}{{.code}}{{$.claim.id}},{{end}}', 'A7,B7,'],
  ['{{range .none}}x{{else}}empty{{end}}', 'empty'],
  ['{{with .claim}}{{.id}}{{end}}', '7'],
  ['a \n{{- /* why */ -}}\n b', 'ab'],
  ['{{if and (eq .claim.id 6 7) (not .zero) (gt (len .claim.lines) 1)}}yes{{end}}', 'yes'],
  ['{{or .zero "else"}} {{index .claim.lines 1 "code"}}', 'else B'],
])('%j', (template, expected) => {
  expect(renderInstructions(template, data)).toBe(expected);
});

test.each([
  ['{{name}}', 'Write a variable as {{.name}}'],
  ['{{if .a}}', 'Add {{end}}'],
  ['{{end}}', 'has no block to close'],
  ['{{else}}', 'outside any'],
  ['{{.a | printf "%d"}}', 'is not valid'],
  ['{{(.a}}', 'is not valid'],
])('%j is rejected', (template, remedy) => {
  expect(() => parseInstructions(template)).toThrow(remedy);
});

test('nested ranges with too many iterations are rejected, even if they print nothing', () => {
  const template = `${'{{range $.list}}'.repeat(5)}${'{{end}}'.repeat(5)}`;
  expect(() => renderInstructions(template, { list: Array(1000).fill(1) })).toThrow('exceed the limit');
});
