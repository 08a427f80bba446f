// Splits tests into nodes. A script keeps nothing from the one before but the page, so code that shares more stays together.
import type { NodePath } from '@babel/traverse';
import type { CallExpression } from '@babel/types';
import type { Fixture } from './fixtures.ts';
import { titleOf, type Body } from './suite.ts';
import { bare, chainOf, membersOf, returnsEarly } from './syntax.ts';
import { holdsState, isSetForEachTest, usesOf, type UseContext, type Uses } from './uses.ts';

/** One `test.step`, or the statements between two. */
export interface Part {
  body: Body;
  statements: NodePath[];
  step?: { title: string; call: NodePath<CallExpression> } | undefined;
  uses: Uses;
  /** The project's own fixtures that its test or hook has. */
  fixtures: string[];
}

/** Each test starts with a browser that is as new. */
export type Piece = Part | 'reset';

export function splitIntoNodes(context: UseContext, runner: string, fixtures: Map<string, Fixture>): Piece[][] {
  const { bodies, provided } = context;
  const asksFor = ({ callback }: Body): string[] =>
    callback
      ?.get('params')
      .slice(0, 1)
      .flatMap((pattern) => [...membersOf(pattern).keys()]) ?? [];
  // Tests that share a page which a hook has opened build on each other.
  const sharesPage = provided.fixtures
    .entries()
    .some(
      ([{ kind, scope }, fixture]) =>
        fixture === 'page' && kind !== 'param' && !bodies.some(({ callback }) => callback?.node === scope.block),
    );
  const pieces = bodies.flatMap((body, at): Piece[] => {
    const isAutomatic = (name: string): boolean =>
      ['beforeEach', 'test'].includes(body.kind) && fixtures.get(name)?.isAutomatic === true;
    const own = [...fixtures.keys().filter(isAutomatic), ...asksFor(body).filter((name) => fixtures.has(name))];
    const parts = partsOf(context, runner, body).map((part) => ({ ...part, fixtures: own }));
    return at > 0 && bodies[at - 1]?.test !== body.test && !sharesPage ? ['reset', ...parts] : parts;
  });

  const lastUser = new Map<unknown, number>();
  const shared = pieces.map((piece, at) => {
    const things = piece === 'reset' ? [] : sharedBy(piece, bodies);
    for (const thing of things) lastUser.set(thing, at);
    return things;
  });
  const nodes: Piece[][] = [];
  let reach = -1;
  pieces.forEach((piece, at) => {
    if (at > reach) nodes.push([]);
    nodes.at(-1)?.push(piece);
    if (piece === 'reset') return;
    const lastOf = (isSame: (other: Part) => boolean): number =>
      pieces.findLastIndex((other) => other !== 'reset' && isSame(other));
    const lastsForTest = piece.uses.hasLastingEffect || piece.fixtures.length > 0;
    reach = Math.max(
      reach,
      ...(shared[at] ?? []).map((thing) => lastUser.get(thing) ?? at),
      lastsForTest ? lastOf(({ body }) => sharesPage || body.test === piece.body.test) : at,
      piece.statements.some(returnsEarly) ? lastOf(({ body }) => body === piece.body) : at,
    );
  });
  return nodes;
}

function partsOf(context: UseContext, runner: string, body: Body): Omit<Part, 'fixtures'>[] {
  const { source } = context;
  const runs: Pick<Part, 'statements' | 'step'>[] = [];
  for (const statement of body.statements) {
    context.prepare(statement);
    const call = stepIn(statement, runner);
    const [title] = call?.get('arguments') ?? [];
    const last = runs.at(-1);
    if (call && title) runs.push({ statements: [statement], step: { title: titleOf(source, title), call } });
    else if (last && (!last.step || source.isReplaced(statement))) last.statements.push(statement);
    else if (source.linesOf(statement).length > 0) runs.push({ statements: [statement] });
  }
  return runs.map((run) => ({ ...run, body, uses: usesOf(context, run.statements) }));
}

function stepIn(statement: NodePath, runner: string): NodePath<CallExpression> | undefined {
  const value = statement.isExpressionStatement()
    ? statement.get('expression')
    : statement.isVariableDeclaration() && statement.node.declarations[0]?.init
      ? (statement.get('declarations.0.init') as NodePath)
      : statement;
  const call = bare(value);
  return call.isCallExpression() && chainOf(call.node.callee).join('.') === `${runner}.step` ? call : undefined;
}

/** Keys for the state that the part uses. A hook's code is the same for every test, but its variables are not. */
function sharedBy({ uses, body }: Part, bodies: Body[]): string[] {
  const ofTest = (at: NodePath): string => `${at.node.start} in ${body.test}`;
  const declarations = [...uses.declarations].filter(holdsState);
  return [
    ...(uses.hasModuleState ? ['modules'] : []),
    ...[...uses.locals].map(({ path }) => ofTest(path)),
    ...declarations.map((each) => (isSetForEachTest(each, bodies) ? ofTest(each) : String(each.node.start))),
  ];
}
