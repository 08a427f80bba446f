// Matches one field of an event against a pattern's list, which holds values and rules such as { prefix: a }.
import { BlockList, isIP } from 'node:net';
import { InputError } from '../../core/errors.ts';
import { isObject, own, type Json, type JsonObject } from '../../core/json.ts';

export type Test = (value: Json | undefined) => boolean;

interface Operator {
  /** Describes a valid operand, for error messages. */
  expects: string;
  /** Returns undefined for an operand that EventBridge would reject. */
  compile(operand: Json): Test | undefined;
}

const affixOperand = 'text, or { equals-ignore-case: text }';
const operators: Record<string, Operator> = {
  prefix: { expects: affixOperand, compile: (operand) => affixTest(operand, (text) => [text, '']) },
  suffix: { expects: affixOperand, compile: (operand) => affixTest(operand, (text) => ['', text]) },
  'equals-ignore-case': { expects: 'text', compile: (operand) => textTest(operand, (text) => [text], true) },
  wildcard: {
    expects: String.raw`text with no **, and with \ only before * or \ itself`,
    compile: (operand) => textTest(operand, wildcardParts),
  },
  'anything-but': {
    expects: 'texts or numbers, not both, or one of prefix, suffix, wildcard and equals-ignore-case with texts',
    compile: exclusionTest,
  },
  numeric: {
    expects: 'one comparison, or a lower and then a higher bound, as in [">", 0, "<=", 5]',
    compile: numericTest,
  },
  cidr: { expects: 'a range of more than one address, as in 10.0.0.0/8', compile: cidrTest },
  exists: {
    expects: 'true or false',
    compile: (operand) =>
      typeof operand === 'boolean' ? (value) => (value !== undefined && !isObject(value)) === operand : undefined,
  },
};

export function anyOf(wanted: Json, path: string): Test {
  if (!Array.isArray(wanted) || wanted.length === 0 || wanted.some(Array.isArray))
    throw new InputError(`${path} must be a list of what to match, such as [billing].`);
  if (wanted.includes(null))
    throw new InputError(`${path} has null, which CloudFormation cannot deploy. Test for it in a condition node.`);
  const tests = wanted.map((rule) =>
    isObject(rule) ? ruleTest(rule, path) : (value?: Json): boolean => value === rule,
  );
  return (value) => tests.some((test) => test(value));
}

function ruleTest(rule: JsonObject, path: string): Test {
  const [name, operand] = soleEntry(rule);
  const operator = Object.hasOwn(operators, name) ? operators[name] : undefined;
  const test = operator?.compile(operand);
  if (test) return test;
  const remedy = operator ? `${name} expects ${operator.expects}` : `Use one of ${Object.keys(operators).join(', ')}`;
  throw new InputError(`${path} has the rule ${JSON.stringify(rule)}, which is not valid. ${remedy}.`);
}

function soleEntry(rule: JsonObject): [string, Json] {
  const [entry, another] = Object.entries(rule);
  return entry && !another ? entry : ['', null];
}

/** Splits an operand into literal parts. Any text may appear between two parts. */
type Split = (text: string) => string[] | undefined;

function affixTest(operand: Json, split: Split): Test | undefined {
  if (!isObject(operand)) return textTest(operand, split);
  const [name, text] = soleEntry(operand);
  return name === 'equals-ignore-case' ? textTest(text, split, true) : undefined;
}

function textTest(operand: Json, split: Split, ignoresCase = false): Test | undefined {
  const fold = (text: string): string => (ignoresCase ? text.toLowerCase() : text);
  const parts = typeof operand === 'string' ? split(fold(operand)) : undefined;
  return parts && ((value) => typeof value === 'string' && matchesParts(fold(value), parts));
}

function wildcardParts(text: string): string[] | undefined {
  const parts = [''];
  for (const [piece, escaped] of text.matchAll(/\\([*\\])|\*\*|./gs)) {
    if (piece === '**' || piece === '\\') return undefined;
    parts.push(piece === '*' ? '' : (parts.pop() ?? '') + (escaped ?? piece));
  }
  return parts;
}

/** Takes the earliest match of each part, which is always safe. A regular expression would backtrack and be slow. */
function matchesParts(text: string, [first = '', ...rest]: string[]): boolean {
  const last = rest.pop();
  if (last === undefined) return text === first;
  let end = first.length;
  for (const part of rest) {
    const start = text.indexOf(part, end);
    if (start < 0) return false;
    end = start + part.length;
  }
  return text.startsWith(first) && text.slice(end).endsWith(last);
}

function exclusionTest(operand: Json): Test | undefined {
  const [name, listed] = isObject(operand) ? soleEntry(operand) : [undefined, operand];
  const items = Array.isArray(listed) ? listed : [listed];
  const tests = items.map((item): Test | undefined => {
    if (name === undefined) {
      const isComparable = ['string', 'number'].includes(typeof item) && typeof item === typeof items[0];
      return isComparable ? (value): boolean => value === item : undefined;
    }
    const allowed =
      item === '' ? ['wildcard', 'equals-ignore-case'] : ['prefix', 'suffix', 'wildcard', 'equals-ignore-case'];
    return typeof item === 'string' && allowed.includes(name) ? operators[name]?.compile(item) : undefined;
  });
  if (tests.length === 0 || !tests.every((test) => test !== undefined)) return undefined;
  return (value) => value !== undefined && !tests.some((test) => test(value));
}

function numericTest(operand: Json): Test | undefined {
  if (!Array.isArray(operand)) return undefined;
  const [operator = null, bound, upperOperator = null, upperBound] = operand;
  const first = comparison(operator, bound);
  if (operand.length === 2) return first;
  const second = comparison(upperOperator, upperBound);
  if (operand.length !== 4 || !first || !second) return undefined;
  const isRange = (operator === '>' || operator === '>=') && (upperOperator === '<' || upperOperator === '<=');
  return isRange && Number(bound) < Number(upperBound) ? (value) => first(value) && second(value) : undefined;
}

function comparison(operator: Json, bound: Json | undefined): Test | undefined {
  const signs =
    typeof operator === 'string' && own({ '<': [-1], '<=': [-1, 0], '=': [0], '>=': [0, 1], '>': [1] }, operator);
  if (!Array.isArray(signs) || typeof bound !== 'number') return undefined;
  return (value) => typeof value === 'number' && signs.includes(Math.sign(value - bound));
}

function cidrTest(operand: Json): Test | undefined {
  const [, address = '', bits] = (typeof operand === 'string' && /^([^/%]+)\/(\d+)$/.exec(operand)) || [];
  if (!isIP(address) || Number(bits) >= (isIP(address) === 4 ? 32 : 128)) return undefined;
  const [range, family] = [new BlockList(), isIP(address) === 4 ? 'ipv4' : 'ipv6'] as const;
  range.addSubnet(address, Number(bits), family);
  return (value) => typeof value === 'string' && range.check(value, family);
}
