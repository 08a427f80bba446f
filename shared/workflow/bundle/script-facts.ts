// What can be learnt from a script's text without running it.
import { parse, type AnyNode, type Program } from 'acorn';
import { ancestor } from 'acorn-walk';

export interface Position {
  line: number;
  column: number;
}

export const startOfFile: Position = { line: 1, column: 1 };

export interface ScriptFacts {
  requires: (Position & { request: string; inTry: boolean })[];
  dynamicImports: Position[];
  /** Where the script exports `async (page)`, if it does. */
  takesPageAlone?: Position;
  mentionsExports: boolean;
  mayHandOff: boolean;
}

export function parseScript(
  source: string,
  sourceType: 'script' | 'module' = 'script',
): { program: Program } | { syntaxError: Position & { message: string } } {
  try {
    return {
      program: parse(source, {
        ecmaVersion: 'latest',
        sourceType,
        allowReturnOutsideFunction: sourceType === 'script',
        locations: true,
      }),
    };
  } catch (error) {
    const { message, loc = { line: 1, column: 0 } } = error as Error & { loc?: Position };
    const reason = message.replace(/ \(\d+:\d+\)$/, '');
    return { syntaxError: { line: loc.line, column: loc.column + 1, message: `${reason}.` } };
  }
}

export function factsOf(program: Program): ScriptFacts {
  const facts: ScriptFacts = { requires: [], dynamicImports: [], mentionsExports: false, mayHandOff: false };
  const noteExport = (node: AnyNode): void => {
    const exported = node.type === 'Identifier' ? declarationOf(program, node.name) : node;
    const [first] = exported && 'params' in exported ? exported.params : [];
    if (first && nameOf(first) === 'page') facts.takesPageAlone = positionOf(first);
  };
  ancestor(program, {
    CallExpression(call, _state, ancestors) {
      const [argument] = call.arguments;
      const callee = nameOf(call.callee);
      if (callee.endsWith('handoff')) facts.mayHandOff = true;
      if (callee !== 'require' || argument?.type !== 'Literal' || typeof argument.value !== 'string') return;
      const inTry = ancestors.some(({ type }) => type === 'TryStatement');
      facts.requires.push({ ...positionOf(call), request: argument.value, inTry });
    },
    ImportExpression: (expression) => facts.dynamicImports.push(positionOf(expression)),
    Identifier({ name }) {
      if (name === 'module' || name === 'exports') facts.mentionsExports = true;
    },
    AssignmentExpression({ left, right }) {
      if (nameOf(left) === 'module.exports') noteExport(right);
    },
    // An ES module's default export, as it is built.
    Property({ key, value }) {
      if (nameOf(key) === 'default' && value.type === 'ArrowFunctionExpression') noteExport(value.body);
    },
  });
  return facts;
}

export interface ModuleFacts {
  imports: (Position & { request: string })[];
  dynamicImports: Position[];
  mayExportExec: boolean;
}

export function moduleFactsOf(program: Program): ModuleFacts {
  const facts: ModuleFacts = { imports: [], dynamicImports: [], mayExportExec: false };
  ancestor(program, { ImportExpression: (expression) => facts.dynamicImports.push(positionOf(expression)) });
  for (const statement of program.body) {
    if ('source' in statement && statement.source) {
      facts.imports.push({ ...positionOf(statement), request: String(statement.source.value) });
    }
    facts.mayExportExec ||= mayExportExec(statement);
  }
  return facts;
}

function mayExportExec(statement: AnyNode): boolean {
  if (statement.type !== 'ExportNamedDeclaration') return statement.type === 'ExportAllDeclaration';
  const { declaration, specifiers } = statement;
  const declared =
    declaration?.type === 'VariableDeclaration' ? declaration.declarations : declaration ? [declaration] : [];
  const names = [...declared.map(({ id }) => id), ...specifiers.map(({ exported }) => exported)];
  return names.some((name) => name.type !== 'Identifier' || name.name === 'exec');
}

function nameOf(node: AnyNode): string {
  if (node.type === 'SequenceExpression') return node.expressions.map(nameOf).at(-1) ?? '';
  if (node.type === 'MemberExpression') return `${nameOf(node.object)}.${nameOf(node.property)}`;
  return node.type === 'Identifier' ? node.name : '';
}

function declarationOf(program: Program, name: string): AnyNode | null | undefined {
  for (const statement of program.body) {
    if (statement.type === 'FunctionDeclaration' && statement.id.name === name) return statement;
    if (statement.type !== 'VariableDeclaration') continue;
    const declared = statement.declarations.find(({ id }) => nameOf(id) === name);
    if (declared) return declared.init;
  }
  return undefined;
}

function positionOf({ loc }: AnyNode): Position {
  return { line: loc?.start.line ?? 1, column: (loc?.start.column ?? 0) + 1 };
}
