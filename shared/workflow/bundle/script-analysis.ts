// Static analysis of scripts.
import { parse, type AnyNode, type Program } from 'acorn';
import { ancestor } from 'acorn-walk';

export interface Position {
  line: number;
  column: number;
}

export const startOfFile: Position = { line: 1, column: 1 };

export interface ScriptAnalysis {
  requires: (Position & { request: string; inTry: boolean })[];
  dynamicImports: Position[];
  /** The position of `page`, if the script exports `async (page)` and not `async ({ page })`. */
  pageParameter?: Position;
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

export function analyzeScript(program: Program): ScriptAnalysis {
  const analysis: ScriptAnalysis = { requires: [], dynamicImports: [], mentionsExports: false, mayHandOff: false };
  const noteExport = (node: AnyNode): void => {
    const exported = node.type === 'Identifier' ? declarationOf(program, node.name) : node;
    const [first] = exported && 'params' in exported ? exported.params : [];
    if (first && nameOf(first) === 'page') analysis.pageParameter = positionOf(first);
  };
  ancestor(program, {
    CallExpression(call, _state, ancestors) {
      const [argument] = call.arguments;
      const callee = nameOf(call.callee);
      if (callee.endsWith('handoff')) analysis.mayHandOff = true;
      if (callee !== 'require' || argument?.type !== 'Literal' || typeof argument.value !== 'string') return;
      const inTry = ancestors.some(({ type }) => type === 'TryStatement');
      analysis.requires.push({ ...positionOf(call), request: argument.value, inTry });
    },
    ImportExpression: (expression) => analysis.dynamicImports.push(positionOf(expression)),
    Identifier({ name }) {
      if (name === 'module' || name === 'exports') analysis.mentionsExports = true;
    },
    AssignmentExpression({ left, right }) {
      if (nameOf(left) === 'module.exports') noteExport(right);
    },
    // esbuild compiles an ES module's default export to `default: () => name`.
    Property({ key, value }) {
      if (nameOf(key) === 'default' && value.type === 'ArrowFunctionExpression') noteExport(value.body);
    },
  });
  return analysis;
}

export interface ModuleAnalysis {
  imports: (Position & { request: string })[];
  dynamicImports: Position[];
  mayExportExec: boolean;
}

export function analyzeModule(program: Program): ModuleAnalysis {
  const analysis: ModuleAnalysis = { imports: [], dynamicImports: [], mayExportExec: false };
  ancestor(program, { ImportExpression: (expression) => analysis.dynamicImports.push(positionOf(expression)) });
  for (const statement of program.body) {
    if ('source' in statement && statement.source) {
      analysis.imports.push({ ...positionOf(statement), request: String(statement.source.value) });
    }
    analysis.mayExportExec ||= mayExportExec(statement);
  }
  return analysis;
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
