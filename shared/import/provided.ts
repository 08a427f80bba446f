// A script is given a page. This maps onto it the fixtures of a test, and the browser that a program launches.
import type { Binding, NodePath } from '@babel/traverse';
import type { Source } from './source.ts';
import type { Body } from './suite.ts';
import { callsIn, chainOf, membersOf, methodOf, nameOf, namesUsedIn, wrapped } from './syntax.ts';

export interface Provided {
  /** The fixture that each of these variables stands for. `testInfo` counts as one. */
  fixtures: Map<Binding, string>;
  /** The arguments that set up the browser's context. */
  options: NodePath[];
}

const made: Partial<Record<string, string>> = {
  launch: 'browser',
  connectOverCDP: 'browser',
  launchPersistentContext: 'context',
  newContext: 'context',
  newPage: 'page',
};

/** Also removes the statements that open and close the browser. */
export function findProvided(source: Source, bodies: Body[]): Provided {
  const provided: Provided = { fixtures: new Map(), options: [] };
  const { fixtures } = provided;
  for (const { callback } of bodies) {
    const [pattern, info] = callback?.get('params') ?? [];
    const named: [string, NodePath | undefined][] = [...(pattern ? membersOf(pattern) : []), ['testInfo', info]];
    for (const [fixture, variable] of named) {
      const binding = callback?.scope.getBinding(nameOf(variable?.node) ?? '');
      if (binding) fixtures.set(binding, fixture);
    }
  }

  for (const { statements, callback } of bodies) {
    const [pattern] = callback?.get('params') ?? [];
    const had = new Set(pattern && membersOf(pattern).has('page') ? ['context', 'page'] : []);
    for (const call of statements.flatMap(callsIn)) {
      const [method, [root]] = [methodOf(call), chainOf(call.node.callee)];
      const binding = call.scope.getBinding(root ?? '');
      const [owner, kind] = [binding && fixtures.get(binding), Object.hasOwn(made, method) ? made[method] : undefined];
      const statement = call.getStatementParent();
      if (!statement || source.isReplaced(call)) continue;
      if (method === 'close' && owner && wrapped(call).parentPath === statement) source.remove(statement);
      if (!kind || (method.startsWith('new') && owner !== 'browser' && owner !== 'context')) continue;
      const variable = variableSetBy(call);
      if (variable && !had.has(kind)) {
        had.add(kind);
        fixtures.set(variable, kind);
        source.remove(statement);
        provided.options.push(...optionsOf(source, call, method, root));
      } else if (owner !== 'context')
        source.note(
          call,
          'A script has one browser with one context, so this call fails. Use context.newPage(), or another workflow.',
        );
    }
  }
  return provided;
}

/** The variable, if the statement does nothing but set it to the call's result. */
function variableSetBy(call: NodePath): Binding | undefined {
  const parent = wrapped(call).parentPath;
  const isDeclared = parent?.isVariableDeclarator() && (parent.container as unknown[]).length === 1;
  const isAssigned = parent?.isAssignmentExpression() && parent.parentPath.isExpressionStatement();
  const target = isDeclared || isAssigned ? (parent.get(isDeclared ? 'id' : 'left') as NodePath) : undefined;
  return target?.isIdentifier() ? namesUsedIn(target)[0]?.binding : undefined;
}

function optionsOf(source: Source, call: NodePath, method: string, root: string | undefined): NodePath[] {
  if (root === 'firefox' || root === 'webkit') source.note(call, `A workflow runs in Chromium, and not in ${root}.`);
  if (method === 'connectOverCDP') source.note(call, 'A workflow opens a browser of its own, which is not signed in.');
  if (method === 'launchPersistentContext')
    source.note(call, 'The profile folder is left out. To stay signed in, set "persist: true" under "browser".');
  const options = (call.get('arguments') as NodePath[])[method === 'launchPersistentContext' ? 1 : 0];
  return options && method !== 'connectOverCDP' ? [options] : [];
}
