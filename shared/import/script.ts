// Writes the script of one node.
import type { Binding, NodePath } from '@babel/traverse';
import { accessOf, indented, objectOf, quoted } from '../authoring/code.ts';
import { InputError } from '../core/errors.ts';
import type { Environment } from './environment.ts';
import { inOrderOfSetUp, type Fixture } from './fixtures.ts';
import { finished, type Source } from './source.ts';
import type { Part, Piece } from './split.ts';
import { bodyOf, importOf, isFromPlaywright, namesUsedIn, returnsEarly } from './syntax.ts';

export interface ScriptContext {
  source: Source;
  runner: Binding | undefined;
  fixtures: Map<string, Fixture>;
  environment: Environment;
  baseUrl: string | undefined;
}

const resetLines = [
  '// Playwright Test gives each test a new browser context.',
  'for (const other of page.context().pages()) if (other !== page) await other.close();',
  'await page.evaluate(() => sessionStorage.clear()).catch(() => undefined);',
  "await page.goto('about:blank');",
  'await page.context().setStorageState({ cookies: [], origins: [] });',
];

/** Returns the script, and the inputs that it takes as `args`. */
export function writeScript(context: ScriptContext, pieces: Piece[]): { text: string; args: string[] } {
  const { source, environment } = context;
  const parts = pieces.filter((piece) => piece !== 'reset');
  const args = environment.argsIn(parts.flatMap(({ statements }) => statements));
  const declarations = [...new Set(parts.flatMap(({ uses }) => [...uses.declarations]))].sort(
    (a, b) => (a.node.start ?? 0) - (b.node.start ?? 0),
  );
  const variables = new Map(parts.flatMap(({ uses }) => [...uses.fixtures]));
  const globals = new Set(parts.flatMap(({ uses }) => [...uses.globals]));
  if (globals.has('context')) variables.set('context', 'context');
  // A helper that uses a page from outside itself must be where the page is.
  const isInside = declarations.some((each) =>
    namesUsedIn(each).some(({ name, binding }) => variables.has(name) && !binding?.path.isDescendant(each)),
  );
  const declared = trimmed(declarations.flatMap((each) => source.linesOf(each)));

  const tests = [...Map.groupBy(parts, ({ body }) => body.test).values()];
  const needed = inOrderOfSetUp(
    context.fixtures,
    parts.flatMap(({ fixtures }) => fixtures),
  );
  for (const name of needed.flatMap(({ needs }) => needs)) variables.set(name, name);
  const isMixed = new Set(parts.map(({ body }) => body)).size > 1;
  const work = tests.map((ofTest) => withFixtures(context, ofTest, variables, workOf(context, ofTest, isMixed)));
  const between = pieces.includes('reset') ? [resetLines] : [];
  const body = paragraphs([
    [...variables].flatMap(([name, fixture]) => builtIn(context, name, fixture, needed)),
    isInside ? declared : [],
    ...(parts.length === 0 ? between : work.flatMap((lines, at) => (at > 0 ? [...between, lines] : [lines]))),
  ]);

  const isModule = source.isTypeScript || source.program.node.sourceType === 'module';
  const shape = args.length > 0 ? `<${objectOf(args.map((name) => [name, 'string']))}>` : '';
  const opening = `async ({ ${args.length > 0 ? 'page, args' : 'page'} }) => {`;
  const exported = source.isTypeScript
    ? [`export default (${opening}`, ...indented(body), `}) satisfies PageScript${shape};`]
    : [
        `/** @type {import('stepwright').PageScript${shape.replaceAll('*/', '*\\/')}} */`,
        `${isModule ? 'export default' : 'module.exports ='} ${opening}`,
        ...indented(body),
        '};',
      ];
  const code = [...declared, ...body].join('\n');
  const imports = importsOf(context, parts, { code, globals, isModule, hasFixtures: needed.length > 0 });
  return { args, text: finished(`${paragraphs([imports, isInside ? [] : declared, exported]).join('\n')}\n`) };
}

/** The tests and hooks of one node each get a step, which also keeps their variables apart. */
function workOf({ source, runner }: ScriptContext, parts: Part[], isMixed: boolean): string[] {
  const linesOf = (statements: NodePath[]): string[] =>
    trimmed(statements.flatMap((each) => (each.isStatement() ? source.linesOf(each) : awaited(source, each))));
  if (!isMixed) return linesOf(unwrapped(parts) ?? parts.flatMap(({ statements }) => statements));
  return paragraphs(
    [...Map.groupBy(parts, ({ body }) => body)].map(([{ title }, own]) => [
      `await ${runner?.identifier.name ?? 'test'}.step(${quoted(title)}, async () => {`,
      ...indented(linesOf(own.flatMap(({ statements }) => statements))),
      '});',
    ]),
  );
}

function awaited(source: Source, expression: NodePath): string[] {
  const text = trimmed(source.linesOf(expression)).join('\n');
  return `${expression.isAwaitExpression() ? '' : 'await '}${text};`.split('\n');
}

/** The body of a step that is a node by itself, unless the step does more than give it a name. */
function unwrapped([part, ...others]: Part[]): NodePath[] | undefined {
  const [, callback, options] = part?.step?.call.get('arguments') ?? [];
  const [statement, ...rest] = part?.statements ?? [];
  if (others.length > 0 || options || !callback?.isFunction() || callback.node.params.length > 0) return undefined;
  return statement?.isVariableDeclaration() || bodyOf(callback).some(returnsEarly)
    ? undefined
    : [...bodyOf(callback), ...rest];
}

function withFixtures(
  { fixtures }: ScriptContext,
  parts: Part[],
  variables: Map<string, string>,
  work: string[],
): string[] {
  const ordered = inOrderOfSetUp(
    fixtures,
    parts.flatMap((part) => part.fixtures),
  );
  const aliases = [...variables].filter(
    ([name, fixture]) => name !== fixture && ordered.some((each) => each.name === fixture),
  );
  return ordered.reduceRight(
    (inner, { name, needs, hasOptions }) => [
      `await ${accessOf('fixtures', hasOptions ? [name, '0'] : [name])}(${objectOf(needs.map((need) => [need, need]))}, async (${name}) => {`,
      ...indented(inner),
      '});',
    ],
    [...aliases.map(([name, fixture]) => `const ${name} = ${fixture};`), ...work],
  );
}

/** Declares a variable that stands for one of Playwright's own fixtures. */
function builtIn(
  { source, baseUrl, fixtures }: ScriptContext,
  name: string,
  fixture: string,
  needed: Fixture[],
): string[] {
  const value = new Map([
    ['page', 'page'],
    ['context', 'page.context()'],
    ['request', 'page.request'],
    ['browser', 'page.context().browser()'],
    ['browserName', "'chromium'"],
    ['isMobile', 'false'],
    ['viewport', 'page.viewportSize()'],
    ['baseURL', baseUrl === undefined ? 'undefined' : JSON.stringify(baseUrl)],
    ['testInfo', 'undefined'],
  ]).get(fixture);
  if (name === value || (value === undefined && needed.some((each) => each.name === fixture))) return [];
  if (value !== undefined) return [`const ${name} = ${value};`];
  const known =
    fixtures.size > 0 ? 'as a function in the test.extend that it imports' : 'in a test.extend that it imports';
  throw new InputError(
    `${source.file} needs the fixture "${fixture}", which is not defined ${known}. Make the value in the test instead.`,
  );
}

function importsOf(
  { source, runner }: ScriptContext,
  parts: Part[],
  {
    code,
    globals,
    isModule,
    hasFixtures,
  }: { code: string; globals: Set<string>; isModule: boolean; hasFixtures: boolean },
): string[] {
  const playwright = quoted('@playwright/test');
  const runnerName = runner?.identifier.name ?? 'test';
  const bindings = [...new Set(parts.flatMap(({ uses }) => [...uses.imports]))].filter((binding) => binding !== runner);
  const wanted = bindings
    .sort((a, b) => (a.path.node.start ?? 0) - (b.path.node.start ?? 0))
    .flatMap((binding) => {
      const imported = importOf(binding);
      const from = imported && (isFromPlaywright(binding) ? playwright : source.textOf(imported.request));
      return imported && from
        ? [{ name: imported.name, isType: imported.isType, local: binding.identifier.name, from }]
        : [];
    });
  const add = (name: string, local: string, from: string): number =>
    wanted.unshift({ name, local, from, isType: false });
  const ownRunner = runner && importOf(runner);
  if (hasFixtures && ownRunner) add('fixtures', 'fixtures', source.textOf(ownRunner.request));
  const isRequired = parts.some(({ uses }) => [...uses.declarations].some((each) => runner?.path.isDescendant(each)));
  if (!isRequired && new RegExp(`(?<![\\w$./'"-])${RegExp.escape(runnerName)}\\.`).test(code))
    add('test', runnerName, playwright);
  if (globals.has('expect')) add('expect', 'expect', playwright);

  const lines = [...Map.groupBy(wanted, ({ from }) => from)].flatMap(([from, all]) => {
    const whole = all.filter(({ name }) => name === '*' || name === 'default');
    const named = all
      .filter((each) => !whole.includes(each))
      .map(
        ({ name, local, isType }) =>
          (isType ? 'type ' : '') + (name === local ? name : `${name}${isModule ? ' as' : ':'} ${local}`),
      );
    const targets = [
      ...whole.map(({ name, local }) => (name === '*' && isModule ? `* as ${local}` : local)),
      ...(named.length > 0 ? [`{ ${named.join(', ')} }`] : []),
    ];
    return targets.map((target) =>
      isModule ? `import ${target} from ${from};` : `const ${target} = require(${from});`,
    );
  });
  return source.isTypeScript ? ["import type { PageScript } from 'stepwright';", ...lines] : lines;
}

function trimmed(lines: string[]): string[] {
  return lines[0] === '' ? lines.slice(1) : lines;
}

function paragraphs(all: string[][]): string[] {
  return trimmed(all.flatMap((lines) => (lines.length > 0 ? ['', ...lines] : [])));
}
