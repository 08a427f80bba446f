// Finds what a piece of a test takes from outside itself.
import type { Binding, NodePath } from '@babel/traverse';
import { definesFixtures } from './fixtures.ts';
import type { Libraries } from './libraries.ts';
import type { Provided } from './provided.ts';
import type { Source } from './source.ts';
import type { Body } from './suite.ts';
import {
  bare,
  callsIn,
  chainOf,
  importOf,
  isFromPlaywright,
  methodOf,
  nameOf,
  namesUsedIn,
  requestOf,
  within,
} from './syntax.ts';

export interface Uses {
  /** Variables of a test or a hook. */
  locals: Set<Binding>;
  /** The statements outside any test that declare what it uses, and what those use in turn. */
  declarations: Set<NodePath>;
  imports: Set<Binding>;
  /** Fixtures, by the name of their variable. */
  fixtures: Map<string, string>;
  /** Names that nothing declares. */
  globals: Set<string>;
  /** It may add a listener, a route or a setting, which would end with its script. */
  hasLastingEffect: boolean;
  /** It may use a variable of a local module, which each script would load anew. */
  hasModuleState: boolean;
}

export interface UseContext {
  source: Source;
  bodies: Body[];
  provided: Provided;
  libraries: Libraries;
  /** Called with each statement before it is read, since what it leaves out uses nothing. */
  prepare(statement: NodePath): void;
}

const lasting =
  /^(on|once|addListener|route|routeWebSocket|addInitScript|expose\w+|addLocatorHandler|setDefault\w*Timeout|install|setFixedTime|setSystemTime)$/;

export function usesOf(context: UseContext, statements: NodePath[]): Uses {
  const { source, bodies, provided, libraries } = context;
  const uses: Uses = {
    locals: new Set(),
    declarations: new Set(),
    imports: new Set(),
    fixtures: new Map(),
    globals: new Set(),
    hasLastingEffect: false,
    hasModuleState: false,
  };
  const isLocal = (at: NodePath): boolean =>
    bodies.some((body) => body.statements.some((each) => at === each || at.isDescendant(each)));
  const pending = new Set(statements);
  const requests: NodePath[] = [];
  for (const statement of pending) {
    context.prepare(statement);
    uses.hasLastingEffect ||= hasLastingEffect(statement);
    requests.push(...within(statement).flatMap((each) => (source.isReplaced(each) ? [] : (requestOf(each) ?? []))));
    for (const { name, path, binding } of namesUsedIn(statement)) {
      if (source.isReplaced(path)) continue;
      const [fixture, imported] = binding ? [provided.fixtures.get(binding), importOf(binding)] : [];
      if (fixture) uses.fixtures.set(name, fixture);
      else if (binding && isLocal(binding.path)) uses.locals.add(binding);
      else if (binding && imported && (binding.kind === 'module' || isFromPlaywright(binding))) {
        uses.imports.add(binding);
        requests.push(imported.request);
      } else if (binding?.kind !== 'param' && binding?.kind !== 'local') {
        const declaration = binding ? binding.path.getStatementParent() : typeNamed(path, name);
        if (!declaration) uses.globals.add(name);
        else if (!isLocal(declaration) && ![...pending].some((each) => declaration.isDescendant(each))) {
          uses.declarations.add(declaration);
          pending.add(declaration);
        }
      }
    }
  }
  const importsLocally = requests.map((request) => libraries.add(source, request)).some(Boolean);
  uses.hasLastingEffect ||= importsLocally && libraries.sources.some(({ program }) => hasLastingEffect(program));
  uses.hasModuleState = importsLocally && libraries.sources.some(hasModuleState);
  return uses;
}

function hasModuleState({ program }: Source): boolean {
  return within(program).some(
    (each) => !each.getFunctionParent() && holdsState(each) && !callsIn(each).some(definesFixtures),
  );
}

function hasLastingEffect(code: NodePath): boolean {
  return callsIn(code).some((call) => lasting.test(methodOf(call)) && chainOf(call.node.callee).length > 1);
}

/** Babel keeps no bindings for TypeScript's own declarations. */
function typeNamed(at: NodePath, name: string): NodePath | undefined {
  return at
    .getAncestry()
    .flatMap((each) => (each.isProgram() || each.isBlockStatement() ? (each.get('body') as NodePath[]) : []))
    .map((each) =>
      each.isExportNamedDeclaration() && each.node.declaration ? (each.get('declaration') as NodePath) : each,
    )
    .find(({ node }) => node.type.startsWith('TS') && 'id' in node && nameOf(node.id) === name);
}

/** Whether two scripts that each had a copy of this declaration could see different values. */
export function holdsState(declaration: NodePath): boolean {
  if (!declaration.isVariableDeclaration()) return false;
  const owner = declaration.getFunctionParent()?.node;
  const isComputed = within(declaration).some(
    (path) =>
      (path.isNewExpression() || path.isCallExpression()) &&
      path.getFunctionParent()?.node === owner &&
      !/^(require|String|Number|URL|path\.\w+)$/.test(chainOf(path.node.callee).join('.')),
  );
  const bindings = Object.keys(declaration.getBindingIdentifiers()).flatMap(
    (name) => declaration.scope.getBinding(name) ?? [],
  );
  return isComputed || bindings.some((binding) => !binding.constant || binding.referencePaths.some(isChangedAt));
}

function isChangedAt(reference: NodePath): boolean {
  let target = reference;
  while (target.key === 'object' && target.parentPath) target = target.parentPath;
  const { parentPath: parent, key } = target;
  if (!parent || target === reference) return false;
  if (parent.isCallExpression() && key === 'callee')
    return /^(push|pop|shift|unshift|splice|sort|reverse)$/.test(methodOf(parent));
  return (
    (parent.isAssignmentExpression() && key === 'left') ||
    parent.isUpdateExpression() ||
    parent.isUnaryExpression({ operator: 'delete' })
  );
}

/** Whether a `beforeEach` hook gives each of the declaration's variables a new value, so that tests do not share it. */
export function isSetForEachTest(declaration: NodePath, bodies: Body[]): boolean {
  const assigned = bodies
    .flatMap(({ kind, statements }) => (kind === 'beforeEach' ? statements : []))
    .map((statement) => (statement.isExpressionStatement() ? bare(statement.get('expression')) : statement))
    .flatMap((each) =>
      each.isAssignmentExpression({ operator: '=' }) ? namesUsedIn(each.get('left')).slice(0, 1) : [],
    )
    .flatMap(({ path, binding }) => (path.key === 'left' ? [binding?.identifier] : []));
  return Object.values(declaration.getBindingIdentifiers()).every((identifier) => assigned.includes(identifier));
}
