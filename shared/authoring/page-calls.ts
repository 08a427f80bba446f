// Finds a script's calls on the page, along the path that one run would have taken through the code.
import { stripTypeScriptTypes } from 'node:module';
import type { AnyNode, CallExpression } from 'acorn';
import { parseScript } from '../workflow/bundle/script-analysis.ts';
import { nodesIn } from './code.ts';

export interface Span {
  start: number;
  end: number;
}

/** A call on a locator or on the page, such as `page.getByLabel('Amount').fill(args.amount)`. */
export interface PageCall {
  statement: Span;
  lines: [first: number, last: number];
  method: string;
  /** This is the method's receiver, without a final `.first()`. For `page.click('#go')`, it includes the selector. */
  subject: Span;
  takesSelector: boolean;
  /** These are the string literals in the subject. */
  names: string[];
  argument: string;
  /** This is the source of the call's options, or empty. */
  options: string;
  /** This is the name of the constant that the result is assigned to. */
  assignsTo: string | undefined;
  /** This is true if the call is in a block that the run may not have entered. */
  isOptional: boolean;
}

export interface ScriptPath {
  calls: PageCall[];
  /** These constants hold a locator. `isExpected` is true if this path needs the element to be visible. */
  locators: { span: Span; names: string[]; isExpected: boolean; line: number }[];
  /** This is the first parameter of the script's function. */
  parameter: Span | undefined;
}

const actionMethods = [
  ...['click', 'dblclick', 'hover', 'dragTo', 'check', 'uncheck', 'selectOption', 'setInputFiles', 'drop'],
  ...['fill', 'clear', 'pressSequentially', 'press', 'type', 'pdf'],
];
const readings = ['innerText', 'textContent', 'inputValue'];
const methods = [...actionMethods, ...readings, 'waitFor', 'goto'];

export function isAction({ method }: PageCall): boolean {
  return method === 'goto' || actionMethods.includes(method);
}

/** `slug` names the node that the run went to next. Returns undefined if `line` is not inside a function. */
export function pathThrough(
  file: string,
  source: string,
  line: number,
  slug: string | undefined,
): ScriptPath | undefined {
  // Stripping replaces types with spaces, so all positions stay valid.
  const code = file.endsWith('ts') ? stripTypeScriptTypes(source) : source;
  const parsed = [parseScript(code), parseScript(code, 'module')].find((each) => 'program' in each);
  const holds = ({ loc }: AnyNode): boolean => (loc?.start.line ?? 0) <= line && line <= (loc?.end.line ?? 0);
  const main = parsed && nodesIn(parsed.program).findLast((node) => 'params' in node && holds(node));
  if (!main || !('params' in main) || main.body.type !== 'BlockStatement') return undefined;

  const path: ScriptPath = { calls: [], locators: [], parameter: main.params[0] };
  const textOf = ({ start, end }: Span): string => code.slice(start, end);
  const handsOffToSlug = (node: AnyNode): boolean =>
    nodesIn(node).some(
      (inner) => inner.type === 'Property' && textOf(inner.key) === 'to' && stringsIn(inner.value)[0] === slug,
    );
  const [passed, entered] = [[] as string[], [] as string[]];

  /** Returns false once the path has reached a `return`. */
  const follow = (statement: AnyNode, isOptional: boolean): boolean => {
    if (statement.type === 'BlockStatement') return statement.body.every((inner) => follow(inner, isOptional));
    if (statement.type === 'ForOfStatement' || statement.type === 'TryStatement')
      return follow('block' in statement ? statement.block : statement.body, true);
    if (statement.type !== 'IfStatement') {
      path.calls.push(...callsIn(statement, isOptional, textOf));
      return statement.type !== 'ReturnStatement';
    }
    const { test, consequent, alternate } = statement;
    const leaves = nodesIn(consequent).some(({ type }) => type === 'ReturnStatement' || type === 'ThrowStatement');
    const isTaken = holds(consequent) || handsOffToSlug(consequent);
    (isTaken ? entered : passed).push(textOf(test));
    if (isTaken) return follow(consequent, isOptional);
    if (!leaves) follow(consequent, true);
    return !alternate || follow(alternate, isOptional || !leaves);
  };
  follow(main.body, false);

  for (const node of nodesIn(main.body)) {
    if (
      node.type !== 'VariableDeclarator' ||
      node.init?.type !== 'CallExpression' ||
      !/^page\.(getBy|locator)/.test(textOf(node.init))
    )
      continue;
    const isTestedIn = (tests: string[]): boolean => tests.some((test) => test.startsWith(`await ${textOf(node.id)}.`));
    const isExpected =
      isTestedIn(entered) || (!isTestedIn(passed) && !entered.some((test) => test.includes('isVisible')));
    path.locators.push({ span: node.init, names: stringsIn(node.init), isExpected, line: node.loc?.start.line ?? 0 });
  }
  return path;
}

function stringsIn(root: AnyNode): string[] {
  return nodesIn(root).flatMap((node) =>
    node.type === 'Literal' && typeof node.value === 'string' ? [node.value] : [],
  );
}

function callsIn(statement: AnyNode, isOptional: boolean, textOf: (span: Span) => string): PageCall[] {
  const methodOf = (node: AnyNode): string =>
    node.type === 'CallExpression' && node.callee.type === 'MemberExpression' ? textOf(node.callee.property) : '';
  const objectOf = ({ callee }: CallExpression): AnyNode =>
    callee.type === 'MemberExpression' ? callee.object : callee;
  const call = nodesIn(statement).findLast((node): node is CallExpression => methods.includes(methodOf(node)));
  // A map and a set have a `clear` too.
  if (!call || (methodOf(call) === 'clear' && objectOf(call).type !== 'CallExpression')) return [];
  if (methodOf(call) === 'type' && !textOf(objectOf(call)).endsWith('keyboard')) return [];

  const method = methodOf(call);
  const object = objectOf(call);
  const subject =
    object.type === 'CallExpression' && methodOf(object) === 'first' && method === 'waitFor'
      ? objectOf(object)
      : object;
  const selector = textOf(subject) === 'page' && method !== 'goto' && method !== 'pdf' ? call.arguments[0] : undefined;
  const argument = call.arguments[selector ? 1 : 0];
  const options = call.arguments.findLast(({ type }) => type === 'ObjectExpression');
  const [declared] = statement.type === 'VariableDeclaration' ? statement.declarations : [];
  return [
    {
      statement,
      method,
      isOptional,
      lines: [statement.loc?.start.line ?? 0, statement.loc?.end.line ?? 0],
      subject: { start: subject.start, end: selector ? (argument?.start ?? selector.end) : subject.end },
      takesSelector: selector !== undefined,
      names: stringsIn(selector ?? subject),
      argument: argument && argument.type !== 'ObjectExpression' ? textOf(argument) : '',
      options: options ? textOf(options) : '',
      assignsTo: declared && textOf(declared.id),
    },
  ];
}
