// Joins the snippets that were tried on a paused page into one script.
import type { AnyNode, Program } from 'acorn';
import { full, recursive } from 'acorn-walk';
import { indented } from '../authoring/code.ts';
import { InputError } from '../core/errors.ts';
import { parseScript } from '../workflow/bundle/script-analysis.ts';

/** Returns the script, and the names that it reads from `args`. Only the last snippet's `return` is kept. */
export function scriptOfSnippets(snippets: string[]): { text: string; args: string[] } {
  const [args, names, declared] = [new Set<string>(), new Set<string>(), new Set(['page', 'args'])];
  const body = snippets.flatMap((snippet, at) => {
    const { code, statements } = parsed(snippet);
    const own = new Set<string>();
    const pieces: string[] = [];
    for (const statement of statements) {
      full(statement, (node) => {
        if (node.type === 'Identifier') names.add(node.name);
        if (node.type === 'TemplateElement') pieces.push(node.value.raw);
        for (const name of argsReadBy(node)) args.add(name);
      });
      if (statement.type.endsWith('Declaration')) for (const name of namesDeclaredBy(statement)) own.add(name);
    }
    const [isLast, last] = [at === snippets.length - 1, statements.at(-1)];
    const returnsAtEnd = !isLast && last?.type === 'ReturnStatement';
    const value = returnsAtEnd && last.argument ? `${awaited(code, last.argument)};` : '';
    const text = (returnsAtEnd ? code.slice(0, last.start) + value + code.slice(last.end) : code).trim();
    // Indenting would change a string of several lines.
    const lines = pieces.some((piece) => piece.includes('\n')) ? [text] : text.split('\n');
    const clashes = !own.isDisjointFrom(declared);
    for (const name of own) declared.add(name);
    if (!isLast && statements.slice(0, returnsAtEnd ? -1 : undefined).some(returns))
      return ['await (async () => {', ...indented(lines), '})();'];
    return clashes ? ['{', ...indented(lines), '}'] : lines;
  });
  const lines = [
    ...(names.has('expect') ? ["const { expect } = require('stepwright');", ''] : []),
    `module.exports = async ({ page${names.has('args') ? ', args' : ''} }) => {`,
    ...indented(body),
    '};\n',
  ];
  return { text: lines.join('\n'), args: [...args] };
}

const opening = 'async () => {';

/** A snippet is an expression or statements. Either way, the code that is returned is statements that end with a semicolon. */
function parsed(snippet: string): { code: string; statements: AnyNode[] } {
  const given = snippet.trim().replace(/;$/, '');
  const [asExpression] = statementsIn(`(${given}\n)`) ?? [];
  const isAwaited = asExpression?.type === 'ExpressionStatement' && asExpression.expression.type === 'AwaitExpression';
  const isCall = asExpression?.type === 'ExpressionStatement' && asExpression.expression.type === 'CallExpression';
  const written = !asExpression || isAwaited ? given : isCall ? `await ${given}` : `await (${given}\n)`;
  const end = statementsIn(written)?.at(-1);
  const needsSemicolon =
    end && /^(Expression|Return|Throw)Statement|VariableDeclaration/.test(end.type) && written[end.end - 1] !== ';';
  const code = needsSemicolon ? `${written.slice(0, end.end)};${written.slice(end.end)}` : written;
  const statements = statementsIn(code);
  if (!statements) throw new InputError(`This snippet cannot be the body of a function. Leave it out: ${snippet}`);
  return { code, statements };
}

/** The statements' positions are those in `code`. */
function statementsIn(code: string): AnyNode[] | undefined {
  const result = parseScript(`${opening}${code}\n}`);
  if (!('program' in result)) return undefined;
  const { program }: { program: Program } = result;
  full(program, (node) => Object.assign(node, { start: node.start - opening.length, end: node.end - opening.length }));
  const [outer] = program.body;
  const inner =
    outer?.type === 'ExpressionStatement' &&
    outer.expression.type === 'ArrowFunctionExpression' &&
    outer.expression.body;
  return inner && inner.type === 'BlockStatement' ? inner.body : undefined;
}

function awaited(code: string, { type, start, end }: AnyNode): string {
  const text = code.slice(start, end);
  return type === 'AwaitExpression' ? text : type === 'CallExpression' ? `await ${text}` : `await (${text})`;
}

function argsReadBy(node: AnyNode): string[] {
  const isArgs = (value: AnyNode | null | undefined): boolean => value?.type === 'Identifier' && value.name === 'args';
  const keyOf = (key: AnyNode, isComputed: boolean): string[] =>
    key.type === 'Literal' ? [String(key.value)] : key.type === 'Identifier' && !isComputed ? [key.name] : [];
  if (node.type === 'MemberExpression' && isArgs(node.object)) return keyOf(node.property, node.computed);
  if (node.type !== 'VariableDeclarator' || !isArgs(node.init) || node.id.type !== 'ObjectPattern') return [];
  return node.id.properties.flatMap((each) => (each.type === 'Property' ? keyOf(each.key, each.computed) : []));
}

function namesDeclaredBy(statement: AnyNode): string[] {
  const names: string[] = [];
  const patterns =
    statement.type === 'VariableDeclaration'
      ? statement.declarations.map(({ id }) => id)
      : 'id' in statement && statement.id
        ? [statement.id]
        : [];
  for (const pattern of patterns) full(pattern, (node) => node.type === 'Identifier' && names.push(node.name));
  return names;
}

function returns(statement: AnyNode): boolean {
  let found = false;
  recursive(statement, undefined, { ReturnStatement: () => void (found = true), Function: () => undefined });
  return found;
}
