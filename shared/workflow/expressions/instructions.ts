// Renders a node's `instructions`, which use a read-only subset of Go templates. Inserted data is not expanded again.
import { LimitError, StepwrightError } from '../../core/errors.ts';
import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import { formatBytes, formatCount, limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { readJson } from '../schemas/coerce.ts';
import { lookUp } from './data-paths.ts';
import { asText } from './templates.ts';

/** `root` is `$`, and `dot` is `.`. */
interface Scope {
  root: Json;
  dot: Json | undefined;
}
type Value = (scope: Scope) => Json | undefined;
interface Block {
  keyword: string;
  subject: Value;
  body: Part[];
  otherwise: Part[];
}
type Part = string | Value | Block;

// Key counts are cached, because counting takes linear time and a range may need the count in every iteration.
const keyCounts = new WeakMap<object, number>();

function lengthOf(value: Json | undefined): number {
  if (typeof value === 'string' || Array.isArray(value)) return value.length;
  if (!isObject(value)) return 0;
  const count = keyCounts.get(value) ?? Object.keys(value).length;
  keyCounts.set(value, count);
  return count;
}

const isTrue = (value: Json | undefined): boolean => (typeof value === 'object' ? lengthOf(value) > 0 : Boolean(value));
const asNumber = (value: Json | undefined): number => (typeof value === 'object' && value ? NaN : Number(value));

const functions: Record<string, (...values: (Json | undefined)[]) => Json | undefined> = {
  not: (value) => !isTrue(value),
  and: (...values) => values.at(values.findIndex((value) => !isTrue(value))),
  or: (...values) => values.at(values.findIndex(isTrue)),
  eq: (value, ...others) => others.includes(value),
  ne: (a, b) => a !== b,
  lt: (a, b) => asNumber(a) < asNumber(b),
  le: (a, b) => asNumber(a) <= asNumber(b),
  gt: (a, b) => asNumber(a) > asNumber(b),
  ge: (a, b) => asNumber(a) >= asNumber(b),
  len: lengthOf,
  index: (value, ...keys) => lookUp(value ?? null, keys.map(asText)),
};

function fail(message: string): never {
  throw new StepwrightError('InvalidTemplate', message);
}

/** Throws if the template is invalid. */
export function parseInstructions(template: string): Part[] {
  const pieces = splitTemplate(template);
  const root: Part[] = [];
  const open: { block: Block; into: Part[]; isChained: boolean }[] = [];
  const add = (part: Part): number => (open.at(-1)?.into ?? root).push(part);
  const begin = (keyword: string, subject: string, isChained: boolean): void => {
    const block: Block = { keyword, subject: parseValue(subject), body: [], otherwise: [] };
    add(block);
    if (open.push({ block, into: block.body, isChained }) > limits.valueDepth)
      fail('The instructions are nested too deeply. Simplify them.');
  };

  pieces.forEach((piece, index) => {
    if (index % 2 === 0) {
      const start = /\s-$/.test(pieces[index - 1] ?? '') ? piece.trimStart() : piece;
      add(/^-\s/.test(pieces[index + 1] ?? '') ? start.trimEnd() : start);
      return;
    }
    const action = piece.replace(/^-\s|\s-$/g, '').trim();
    const [, otherwise, keyword, subject = ''] = /^(else\s+)?(if|range|with)\b(.*)$/s.exec(action) ?? [];
    if (action === 'end') {
      while ((open.pop() ?? fail('An {{end}} has no block to close. Remove it.')).isChained);
    } else if (action === 'else' || otherwise) {
      const inner = open.at(-1) ?? fail('An {{else}} is outside any {{if}} or {{range}}. Remove it.');
      inner.into = inner.block.otherwise;
    } else if (!keyword && !action.startsWith('/*')) add(parseValue(action));
    if (keyword) begin(keyword, subject, otherwise !== undefined);
  });
  if (open[0]) fail(`An {{${open[0].block.keyword}}} is not closed. Add {{end}}.`);
  return root;
}

/** Splits a template into plain text, at even indexes, and the contents of {{ }}, at odd indexes. */
function splitTemplate(template: string): string[] {
  // Text after the last }} is not searched, because each {{ in it would cause a scan to the end.
  const end = template.includes('}}') ? template.lastIndexOf('}}') + 2 : 0;
  const pieces = template.slice(0, end).split(/\{\{(.*?)\}\}/s);
  return pieces.with(-1, (pieces.at(-1) ?? '') + template.slice(end));
}

function parseValue(text: string): Value {
  if (text.length > limits.keyLength)
    fail(`{{${cutText(text.trim(), 100)}}} is over ${formatCount(limits.keyLength)} characters. Shorten it.`);
  const words = [...text.matchAll(/"(?:\\.|[^"\\])*"|[()]|[^\s()]+/g)].map(([word]) => word);
  const invalid = (): never =>
    fail(
      `{{${cutText(text.trim(), 100)}}} is not valid. Write a variable as {{.name}}, or use if, else, range, with, ${Object.keys(functions).join(', ')}.`,
    );

  function call(depth: number): Value {
    const apply = Object.hasOwn(functions, words[0] ?? '') ? functions[words.shift() ?? ''] : undefined;
    const operands: Value[] = [];
    while (words.length > 0 && words[0] !== ')') operands.push(operand(depth));
    const [first = invalid(), second] = operands;
    if (apply) return (scope) => apply(...operands.map((value) => value(scope)));
    return second ? invalid() : first;
  }

  function operand(depth: number): Value {
    const word = words.shift() ?? '';
    if (word === '(' && depth < limits.valueDepth) {
      const inner = call(depth + 1);
      return words.shift() === ')' ? inner : invalid();
    }
    if (/^\$?\./.test(word) || word === '$') {
      const keys = word.split('.').slice(1).filter(Boolean);
      return ({ root, dot }) =>
        dot === undefined && !word.startsWith('$')
          ? undefined
          : lookUp(word.startsWith('$') ? root : (dot ?? null), keys);
    }
    const literal = readJson(word) ?? invalid();
    return () => literal;
  }

  const value = call(0);
  return words.length > 0 ? invalid() : value;
}

/** `mapLiteral` transforms the template's own text. It is never applied to inserted data. */
export function renderInstructions(
  template: string,
  root: JsonObject,
  mapLiteral = (text: string): string => text,
): string {
  let text = '';
  let work = 0;
  const render = (parts: Part[], scope: Scope): void => {
    for (const part of parts) {
      if (typeof part === 'string') text += mapLiteral(part);
      else if (typeof part === 'function') text += asText(part(scope) ?? '<no value>');
      else renderBlock(part, scope);
      if (text.length + ++work > limits.promptBytes) {
        throw new LimitError(
          `Once expanded, the instructions exceed the limit of ${formatBytes(limits.promptBytes)}. Insert less data.`,
        );
      }
    }
  };
  const renderBlock = ({ keyword, subject, body, otherwise }: Block, scope: Scope): void => {
    const value = subject(scope);
    if (!isTrue(value)) return render(otherwise, scope);
    const dots =
      keyword === 'if'
        ? [scope.dot]
        : keyword === 'range' && typeof value === 'object'
          ? Object.values(value ?? {})
          : [value];
    for (const dot of dots) render(body, { root, dot });
  };
  render(parseInstructions(template), { root, dot: root });
  return text;
}
