// What can be learnt from a page script's text without running it.
import { parse, type AnyNode, type Program } from 'acorn';
import { ancestor } from 'acorn-walk';

export interface Position {
  line: number;
  column: number;
}

export interface ScriptFacts {
  requires: (Position & { request: string; inTry: boolean })[];
  dynamicImports: Position[];
  /** Where the script exports `async (page)`, if it does. */
  takesPageAlone?: Position;
  mentionsExports: boolean;
  mayHandOff: boolean;
}

export function parseScript(source: string): { program: Program } | { syntaxError: Position & { message: string } } {
  try {
    return { program: parse(source, { ecmaVersion: 'latest', allowReturnOutsideFunction: true, locations: true }) };
  } catch (error) {
    const { message, loc = { line: 1, column: 0 } } = error as Error & { loc?: Position };
    const reason = message.includes('sourceType')
      ? 'A page script is CommonJS. Use require(…) and module.exports in place of import and export'
      : message.replace(/ \(\d+:\d+\)$/, '');
    return { syntaxError: { line: loc.line, column: loc.column + 1, message: `${reason}.` } };
  }
}

export function factsOf(program: Program): ScriptFacts {
  const facts: ScriptFacts = { requires: [], dynamicImports: [], mentionsExports: false, mayHandOff: false };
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
      if (nameOf(left) !== 'module.exports') return;
      const exported = right.type === 'Identifier' ? declarationOf(program, right.name) : right;
      const [first] = exported && 'params' in exported ? exported.params : [];
      if (first && nameOf(first) === 'page') facts.takesPageAlone = positionOf(first);
    },
  });
  return facts;
}

function nameOf(node: AnyNode): string {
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
