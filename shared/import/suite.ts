// Finds the tests of a file, with their hooks, in the order in which Playwright would run them.
import type { Binding, NodePath } from '@babel/traverse';
import type { CallExpression, Function as FunctionNode } from '@babel/types';
import { InputError } from '../core/errors.ts';
import { suggest } from '../core/text.ts';
import type { Source } from './source.ts';
import {
  bare,
  bodyOf,
  callsIn,
  chainOf,
  importOf,
  methodOf,
  namesUsedIn,
  requestOf,
  resolved,
  textIn,
} from './syntax.ts';

/** The body of a test, of a hook or of a plain script. */
export interface Body {
  title: string;
  kind: 'test' | Hook;
  statements: NodePath[];
  callback: NodePath<FunctionNode> | undefined;
  /** The place of the test that it runs for. */
  test: number;
}

export interface Suite {
  title: string;
  bodies: Body[];
  /** The arguments of `test.use`. */
  options: NodePath[];
  /** The variable `test`. */
  runner: Binding | undefined;
}

const hookTitles = {
  beforeAll: 'Before all',
  beforeEach: 'Before each',
  afterEach: 'After each',
  afterAll: 'After all',
};
type Hook = keyof typeof hookTitles;
type Declared = Omit<Body, 'test'>;

interface Group {
  title?: string | undefined;
  hooks: Declared[];
  options: NodePath[];
}

interface Test extends Declared {
  at: NodePath;
  /** Outermost first. */
  groups: Group[];
  isOnly: boolean;
}

/** `wanted` is the title of the one test to take. */
export function readSuite(source: Source, wanted: string | undefined): Suite {
  const statements = source.program.get('body');
  const runner = Object.values(source.program.scope.bindings).find(
    (binding) => importOf(binding) && [binding.identifier.name, importOf(binding)?.name].includes('test'),
  );
  const name = runner?.identifier.name ?? 'test';
  const declaresTests = (call: NodePath<CallExpression>): boolean =>
    chainOf(call.node.callee)[0] === name && !['step', 'expect'].includes(methodOf(call));
  if (!callsIn(source.program).some(declaresTests)) return readScript(source, runner);

  const tests = choose(source, testsIn(source, name, statements, [{ hooks: [], options: [] }], false), wanted);
  const bodies = tests.flatMap((test, index) => {
    const hooks = (kind: Hook, unlessIn?: Test): Declared[] =>
      (kind.startsWith('after') ? test.groups.toReversed() : test.groups)
        .filter((group) => !unlessIn?.groups.includes(group))
        .flatMap((group) => group.hooks.filter((hook) => hook.kind === kind));
    const before = [...hooks('beforeAll', tests[index - 1]), ...hooks('beforeEach')];
    const after = [...hooks('afterEach'), ...hooks('afterAll', tests[index + 1])];
    return [...before, test, ...after].map((body) => ({ ...body, test: index }));
  });

  const groups = [...new Set(tests.flatMap((test) => test.groups))];
  const isCommon = (group: Group): boolean => tests.every((test) => test.groups.includes(group));
  for (const options of groups.filter((group) => !isCommon(group)).flatMap((group) => group.options))
    source.note(
      options,
      'These options are left out, because a workflow has one set and they apply to only some of the tests. Import such a test alone, with --test.',
    );
  const common = groups.filter(isCommon);
  const title = (tests.length === 1 ? tests[0]?.title : common.findLast((group) => group.title)?.title) ?? '';
  return { title, bodies, options: common.flatMap((group) => group.options), runner };
}

function testsIn(source: Source, runner: string, statements: NodePath[], groups: Group[], isInOnly: boolean): Test[] {
  return statements.flatMap((statement): Test[] => {
    const call = statement.isExpressionStatement() ? bare(statement.get('expression')) : statement;
    const [root, ...names] = call.isCallExpression() ? chainOf(call.node.callee) : [];
    if (!call.isCallExpression() || root !== runner) {
      noteLooseCode(source, runner, statement);
      return [];
    }
    const [args, [method = '']] = [call.get('arguments'), names];
    const [first, last] = [args[0], args.at(-1)];
    const callback = last && resolved(last);
    const title = first && first !== last ? titleOf(source, first) : undefined;
    const isOnly = isInOnly || names.includes('only');
    if (method === 'use' && first) groups.at(-1)?.options.push(first);
    else if (['setTimeout', 'slow'].includes(method) || names.includes('configure')) {
      if (/retries/.test(source.textOf(call)))
        source.note(call, 'Retries are left out. Give retry to each node that is safe to repeat.');
    } else if (names.some((each) => ['skip', 'fixme', 'fail'].includes(each))) {
      const isDeclaration = title !== undefined && callback?.isFunction();
      source.note(
        call,
        isDeclaration
          ? `"${title}" is left out, because it is marked as ${names.at(-1)}.`
          : 'This condition is left out, so the tests beside it always run.',
      );
    } else if (!callback?.isFunction())
      source.note(call, 'This call is left out, because it is given no function that is written in this file.');
    else if (method === 'describe')
      return testsIn(source, runner, bodyOf(callback), [...groups, { title, hooks: [], options: [] }], isOnly);
    else if (Object.hasOwn(hookTitles, method)) {
      const kind = method as Hook;
      groups.at(-1)?.hooks.push({ kind, title: title ?? hookTitles[kind], callback, statements: bodyOf(callback) });
    } else
      return [{ kind: 'test', title: title ?? '', callback, statements: bodyOf(callback), at: call, groups, isOnly }];
    return [];
  });
}

export function titleOf(source: Source, title: NodePath): string {
  const value = resolved(title);
  return textIn(value) ?? source.textOf(value).replace(/[`'"]|\$(?={)/g, '');
}

function noteLooseCode(source: Source, runner: string, statement: NodePath): void {
  const isImport = statement.isImportDeclaration();
  const isForEffect = isImport ? statement.node.specifiers.length === 0 : !statement.isDeclaration();
  if (!isForEffect || statement.isEmptyStatement() || /dotenv/.test(source.textOf(statement))) return;
  const makesTests = callsIn(statement).some(({ node }) => chainOf(node.callee)[0] === runner);
  source.note(
    statement,
    makesTests
      ? 'The tests that this code makes are left out. Import one with fixed data, and then give the rows to a batch node.'
      : 'This statement is left out, because it is outside every test and hook.',
  );
}

function choose(source: Source, all: Test[], wanted: string | undefined): Test[] {
  if (wanted !== undefined) {
    const named = all.filter(({ title }) => title.normalize('NFC') === wanted.normalize('NFC'));
    if (named.length > 0) return named;
    throw new InputError(
      `${source.file} has no test "${wanted}". ${suggest(
        wanted,
        all.map(({ title }) => title),
      )}`,
    );
  }
  if (!all.some(({ isOnly }) => isOnly)) return all;
  for (const { at, title } of all.filter(({ isOnly }) => !isOnly))
    source.note(at, `"${title}" is left out, because another test is marked as only.`);
  return all.filter(({ isOnly }) => isOnly);
}

/** A program that launches its own browser, or just the lines that use a `page`. */
function readScript(source: Source, runner: Binding | undefined): Suite {
  const { program } = source;
  const launch = callsIn(program).find((call) =>
    /^(launch|launchPersistentContext|connectOverCDP)$/.test(methodOf(call)),
  );
  const usesPage = namesUsedIn(program).some(({ name, binding }) => name === 'page' && !binding);
  const callback = launch?.getFunctionParent() ?? undefined;
  const outermost = program.get('body');
  const isImport = (statement: NodePath): boolean =>
    statement.isImportDeclaration() || (statement.isVariableDeclaration() && callsIn(statement).some(requestOf));
  const statements = callback ? bodyOf(callback) : outermost.filter((statement) => !isImport(statement));
  const ownName = callback?.isFunctionDeclaration()
    ? callback.node.id
    : callback?.parentPath.isVariableDeclarator()
      ? callback.parentPath.node.id
      : undefined;
  const starts = (statement: NodePath): boolean =>
    callback?.isDescendant(statement) === true ||
    namesUsedIn(statement).some(({ binding }) => ownName && binding?.identifier === ownName);
  if (callback) for (const statement of outermost) if (!starts(statement)) noteLooseCode(source, '', statement);
  // A helper that only opens the browser is not the program, and running it alone would do nothing.
  if (
    callback &&
    (callback.node.params.length > 0 ||
      (ownName &&
        outermost.some(
          (statement) => statement.isDeclaration() && !callback.isDescendant(statement) && starts(statement),
        )))
  )
    throw new InputError(
      `${source.file}:${launch?.node.loc?.start.line} launches the browser in a helper. Move that into the function that does the work.`,
    );
  const bodies: Body[] = launch || usesPage ? [{ kind: 'test', title: '', callback, statements, test: 0 }] : [];
  return { title: '', bodies, options: [], runner };
}
