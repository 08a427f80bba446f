// Evaluates a `condition` node. Each placeholder becomes an identifier before parsing, so data is never parsed as code.
import { parse, type AnyNode } from 'acorn';
import { asError, LimitError, StepwrightError } from '../../core/errors.ts';
import { own } from '../../core/json.ts';
import { formatBytes, limits } from '../../core/limits.ts';
import { replacePlaceholders, unknownPlaceholders, valueIn, type Scopes } from './templates.ts';

type Evaluate = (scopes: Scopes) => unknown;

// The operands can be anything, as in JavaScript. They are typed as numbers only so that every operator compiles.
const unary: Partial<Record<string, (a: number) => unknown>> = {
  '!': (a) => !a,
  '-': (a) => -a,
  '+': Number,
  '~': (a) => ~a,
  typeof: (a) => typeof a,
};
const binary: Partial<Record<string, (a: number, b: number) => unknown>> = {
  '===': (a, b) => a === b,
  '!==': (a, b) => a !== b,
  '==': (a, b) => a == b,
  '!=': (a, b) => a != b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
  '+': (a, b) => limitLength(a + b),
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
  '**': (a, b) => a ** b,
  '&': (a, b) => a & b,
  '|': (a, b) => a | b,
  '^': (a, b) => a ^ b,
  '<<': (a, b) => a << b,
  '>>': (a, b) => a >> b,
  '>>>': (a, b) => a >>> b,
  in: (a, b) => own(b, a) !== undefined,
};
const constants: Record<string, unknown> = { undefined, NaN, Infinity };
const marker = '$placeholder$';
// Each operator in a chain such as a || b || c adds one level.
const maxDepth = 10 * limits.valueDepth;
const tooDeep = 'The condition is too long, or nested too deeply. Compute it in a script.';

function fail(reason: string): never {
  throw new StepwrightError('InvalidCondition', reason);
}

function limitLength(sum: unknown): unknown {
  if (typeof sum !== 'string' || sum.length <= limits.messageBytes) return sum;
  throw new LimitError(
    `The condition joins more than ${formatBytes(limits.messageBytes)} of text. Join fewer or shorter values.`,
  );
}

/** Returns a function that evaluates the condition. Throws if it has more than literals, placeholders and operators. */
export function parseCondition(text: string): (scopes: Scopes) => boolean {
  const paths = new Map<string, string>();
  const code = replacePlaceholders(text, (path) => {
    const name = `${marker}${paths.size}`;
    paths.set(name, path);
    return `(${name})`;
  });

  function compile(node: AnyNode, depth: number): Evaluate {
    if (depth > maxDepth) fail(tooDeep);
    if (node.type === 'Literal' && !node.regex && !node.bigint) {
      if (node.raw?.includes(marker)) fail('A placeholder inside quotes is not expanded. Remove the quotes around it.');
      return () => node.value;
    }
    if (node.type === 'Identifier') {
      const path = paths.get(node.name);
      if (path) return (scopes) => valueIn(scopes, path) ?? null;
      if (Object.hasOwn(constants, node.name)) return () => constants[node.name];
      fail(`The condition has the bare name ${node.name}. Put text in quotes, and write data as \${dictionary.NAME}.`);
    }
    return (
      compileOperator(node, (operand) => compile(operand, depth + 1)) ??
      fail(
        `A condition takes only literals, placeholders and operators, and no ${describe(node)}. Compute the value in a script.`,
      )
    );
  }

  const evaluate = compile(expressionOf(code, text), 0);
  return (scopes) => {
    try {
      return Boolean(evaluate(scopes));
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      fail('An object with the key toString cannot be read as text or a number. Test one of its fields.');
    }
  };
}

function compileOperator(node: AnyNode, compile: (node: AnyNode) => Evaluate): Evaluate | undefined {
  switch (node.type) {
    case 'UnaryExpression': {
      const [operate, a] = [unary[node.operator], compile(node.argument)];
      return operate && ((scopes) => operate(a(scopes) as number));
    }
    case 'BinaryExpression': {
      const [operate, a, b] = [binary[node.operator], compile(node.left), compile(node.right)];
      return operate && ((scopes) => operate(a(scopes) as number, b(scopes) as number));
    }
    case 'LogicalExpression': {
      const [a, b] = [compile(node.left), compile(node.right)];
      if (node.operator === '??') return (scopes) => a(scopes) ?? b(scopes);
      const shortCircuitsOn = node.operator === '||';
      return (scopes) => {
        const left = a(scopes);
        return Boolean(left) === shortCircuitsOn ? left : b(scopes);
      };
    }
    case 'ConditionalExpression': {
      const [test, a, b] = [compile(node.test), compile(node.consequent), compile(node.alternate)];
      return (scopes) => (test(scopes) ? a(scopes) : b(scopes));
    }
    case 'MemberExpression': {
      const { property, computed } = node;
      const object = compile(node.object);
      const key = property.type === 'Identifier' && !computed ? (): string => property.name : compile(property);
      return (scopes) => own(Object(object(scopes)), String(key(scopes))) ?? null;
    }
    case 'ChainExpression':
      return compile(node.expression);
    default:
      return undefined;
  }
}

function expressionOf(code: string, text: string): AnyNode {
  try {
    const [statement, another] = parse(code, { ecmaVersion: 'latest' }).body;
    if (statement?.type === 'ExpressionStatement' && !another) return statement.expression;
  } catch (error) {
    if (asError(error).message.includes('stack space')) fail(tooDeep);
    const [unknown] = unknownPlaceholders(text);
    if (unknown) fail(`${unknown} is not a placeholder. Start its path with variables., dictionary. or session.`);
    fail(
      `The condition does not parse: ${asError(error).message.replace(/ \(\d+:\d+\)$/, '')}. Write it as in JavaScript.`,
    );
  }
  fail('A condition is one expression, such as ${dictionary.total} > 100.');
}

function describe(node: AnyNode): string {
  if (node.type === 'AssignmentExpression') return 'assignment (=== compares)';
  if ('operator' in node) return node.operator;
  if (node.type === 'Literal') return 'regular expression or BigInt';
  return node.type
    .replace('Expression', '')
    .replace(/(?<=.)[A-Z]/g, ' $&')
    .toLowerCase();
}
