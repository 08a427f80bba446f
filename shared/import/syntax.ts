// Questions about a syntax tree that the rest of the importer shares.
import type { Binding, NodePath } from '@babel/traverse';
import type { CallExpression, Function as FunctionNode, Node } from '@babel/types';

export const playwrightPackages = new Set(['@playwright/test', 'playwright/test', 'playwright', 'playwright-core']);

/** The node and everything in it. */
export function within(root: NodePath): NodePath[] {
  const found = [root];
  root.traverse({ enter: (path) => void found.push(path) });
  return found;
}

export function callsIn(root: NodePath): NodePath<CallExpression>[] {
  return within(root).filter((path) => path.isCallExpression());
}

/** The name of a property, or the text of a plain string. */
export function nameOf(node: Node | null | undefined, isComputed = false): string | undefined {
  if (node?.type === 'Identifier') return isComputed ? undefined : node.name;
  if (node?.type === 'TemplateLiteral' && node.expressions.length === 0)
    return node.quasis[0]?.value.cooked ?? undefined;
  return node?.type === 'StringLiteral' ? node.value : undefined;
}

export function textIn(path: NodePath | undefined): string | undefined {
  return nameOf(path?.node, true);
}

/** `test.describe.serial` gives its three names. A call in the chain is passed over, and any other link is ''. */
export function chainOf(node: Node): string[] {
  if (node.type === 'MemberExpression' || node.type === 'OptionalMemberExpression')
    return [...chainOf(node.object), nameOf(node.property, node.computed) ?? ''];
  if (node.type === 'CallExpression') return chainOf(node.callee);
  return node.type === 'TSNonNullExpression' ? chainOf(node.expression) : [node.type === 'Identifier' ? node.name : ''];
}

export function methodOf({ node }: NodePath<CallExpression>): string {
  return chainOf(node.callee).at(-1) ?? '';
}

/** The expression without `await` and TypeScript's casts around it. */
export function bare(path: NodePath): NodePath {
  if (path.isAwaitExpression()) return bare(path.get('argument'));
  const isCast = path.isTSAsExpression() || path.isTSNonNullExpression() || path.isTSSatisfiesExpression();
  return isCast ? bare(path.get('expression') as NodePath) : path;
}

/** The opposite of `bare`. */
export function wrapped(path: NodePath): NodePath {
  const { parentPath: parent } = path;
  return parent && bare(parent) !== parent ? wrapped(parent) : path;
}

/** Follows a constant to its value, and a function's name to the function. */
export function resolved(given: NodePath): NodePath {
  const path = bare(given);
  const binding = path.isIdentifier() ? path.scope.getBinding(path.node.name) : undefined;
  const declaration = binding?.constant ? binding.path : undefined;
  if (declaration?.isFunctionDeclaration()) return declaration;
  if (!declaration?.isVariableDeclarator() || declaration.node.id.type !== 'Identifier' || !declaration.node.init)
    return path;
  const value = bare(declaration.get('init') as NodePath);
  return value.isIdentifier() && (value.node.start ?? 0) >= (path.node.start ?? 0) ? path : resolved(value);
}

/** A function's statements. Of an arrow function with no braces, it is the expression. */
export function bodyOf(callback: NodePath<FunctionNode>): NodePath[] {
  const body = callback.get('body');
  return body.isBlockStatement() ? body.get('body') : [body];
}

/** Whether the code has a `return` that leaves the function around it. */
export function returnsEarly(statement: NodePath): boolean {
  const owner = statement.getFunctionParent();
  return within(statement).some((path) => path.isReturnStatement() && path.getFunctionParent()?.node === owner?.node);
}

/** The identifiers that read or write a variable, or name a type. */
export function namesUsedIn(root: NodePath): { name: string; path: NodePath; binding: Binding | undefined }[] {
  return within(root).flatMap((path) => {
    const { node, parent, key } = path;
    if (node.type !== 'Identifier') return [];
    const isComputed = 'computed' in parent && parent.computed;
    const isLabel = key === 'label' || (key === 'right' && parent.type === 'TSQualifiedName');
    if (isLabel || ((key === 'property' || key === 'key') && !isComputed)) return [];
    return [{ name: node.name, path, binding: path.scope.getBinding(node.name) }];
  });
}

export interface Imported {
  /** The string that names the module. */
  request: NodePath;
  /** `default`, `*` or the export's name. */
  name: string;
  isType: boolean;
}

/** Where a variable comes from, if that is an `import` or a `require`. */
export function importOf({ path, identifier }: Binding): Imported | undefined {
  const { parentPath: parent } = path;
  if (parent?.isImportDeclaration()) {
    const named = path.isImportSpecifier() ? path.node : undefined;
    const name = nameOf(named?.imported) ?? (path.isImportDefaultSpecifier() ? 'default' : '*');
    return {
      request: parent.get('source'),
      name,
      isType: [parent.node, named].some((each) => each?.importKind === 'type'),
    };
  }
  const request = path.isVariableDeclarator() && path.node.init ? requestOf(path.get('init') as NodePath) : undefined;
  if (!request || !path.isVariableDeclarator()) return undefined;
  const { id } = path.node;
  const properties = id.type === 'ObjectPattern' ? id.properties.filter((each) => each.type === 'ObjectProperty') : [];
  return { request, name: nameOf(properties.find(({ value }) => value === identifier)?.key) ?? '*', isType: false };
}

/** The string that names the module, if this is an `import`, an `export … from` or a call of `require`. */
export function requestOf(path: NodePath): NodePath | undefined {
  const isRequire = path.isCallExpression() && nameOf(path.node.callee) === 'require';
  const hasSource = 'source' in path.node && path.node.source && path.isStatement();
  const request = isRequire ? path.get('arguments')[0] : hasSource ? (path.get('source') as NodePath) : undefined;
  return request?.isStringLiteral() ? request : undefined;
}

export function isFromPlaywright(binding: Binding): boolean {
  return playwrightPackages.has(textIn(importOf(binding)?.request) ?? '');
}

/** The members of an object literal, by name. Spreads are left out. */
export function membersOf(object: NodePath): Map<string, NodePath> {
  const members =
    object.isObjectExpression() || object.isObjectPattern() ? (object.get('properties') as NodePath[]) : [];
  return new Map(
    members.flatMap((member): [string, NodePath][] => {
      if (!member.isObjectProperty() && !member.isObjectMethod()) return [];
      const name = nameOf(member.node.key, member.node.computed);
      return name === undefined ? [] : [[name, member.isObjectProperty() ? member.get('value') : member]];
    }),
  );
}
