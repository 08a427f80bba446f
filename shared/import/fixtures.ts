// Carries a project's own fixtures. Each is a function that calls `use`, so a script can call it around its work.
import type { NodePath } from '@babel/traverse';
import type { CallExpression } from '@babel/types';
import { InputError } from '../core/errors.ts';
import type { Libraries } from './libraries.ts';
import type { Source } from './source.ts';
import type { Suite } from './suite.ts';
import { callsIn, chainOf, importOf, isFromPlaywright, membersOf, nameOf } from './syntax.ts';

export interface Fixture {
  name: string;
  /** The fixtures that it takes. */
  needs: string[];
  /** It is set up for every test, asked for or not. */
  isAutomatic: boolean;
  /** It is written as `[function, options]`. */
  hasOptions: boolean;
}

export function definesFixtures(call: NodePath<CallExpression>): boolean {
  const [root = '', ...names] = chainOf(call.node.callee);
  const binding = call.scope.getBinding(root);
  if (!binding || /expect/i.test(`${importOf(binding)?.name} ${names.join(' ')}`)) return false;
  const isRunner = isFromPlaywright(binding) || /test|base/i.test(root);
  return isRunner && (names.at(-1) === 'extend' || root === 'mergeTests');
}

/** Changes the module that exports `test`, so that it also exports its `fixtures`. */
export function readFixtures(test: Source, { runner }: Suite, libraries: Libraries): Map<string, Fixture> {
  const request = runner && !isFromPlaywright(runner) ? importOf(runner)?.request : undefined;
  const source = request && libraries.add(test, request);
  if (!source) return new Map();
  const [call, ...others] = libraries.sources.flatMap(({ program }) => callsIn(program)).filter(definesFixtures);
  if (!call) return new Map();
  const [[object], statement] = [call.get('arguments'), call.getStatementParent()];
  if (others.length > 0 || !object?.isObjectExpression() || statement?.parentPath !== source.program)
    throw new InputError(
      `The fixtures of ${source.file} cannot be imported. Define them all there, in one call of test.extend({ … }).`,
    );

  const fixtures = [...membersOf(object)].flatMap(([name, value]): Fixture[] => {
    const [setUp, options] = value.isArrayExpression() ? (value.get('elements') as NodePath[]) : [value];
    if (!setUp?.isFunction()) return [];
    const [[pattern], auto] = [setUp.get('params'), options && membersOf(options).get('auto')];
    if (setUp.node.params.length > 2)
      source.note(setUp, `The fixture ${name} gets no testInfo, so it fails where it uses that.`);
    const needs = pattern ? [...membersOf(pattern).keys()] : [];
    return [
      { name, needs, isAutomatic: auto?.isBooleanLiteral({ value: true }) === true, hasOptions: setUp !== value },
    ];
  });

  const base = chainOf(call.node.callee).slice(0, -1).join('.');
  const exported = source.program.node.sourceType === 'module' ? 'export const fixtures' : 'const fixtures';
  const declared = call.parentPath.isVariableDeclarator() ? nameOf(call.parentPath.node.id) : undefined;
  const target = call.parentPath.isAssignmentExpression() ? source.textOf(call.parentPath.get('left')) : undefined;
  if (declared === undefined && target === undefined)
    throw new InputError(
      `The fixtures of ${source.file} cannot be imported. Write: export const test = base.extend({ … }).`,
    );
  const alias = target
    ? `${target} = ${base};`
    : `${statement.isExportNamedDeclaration() ? 'export ' : ''}const ${declared} = ${base};`;
  source.replaceAround(statement, object, `${alias}\n\n${exported} = `, ';');
  if (source.program.node.sourceType !== 'module')
    source.wrap(source.program, '', '\nmodule.exports.fixtures = fixtures;\n');
  return new Map(fixtures.map((fixture) => [fixture.name, fixture]));
}

/** The fixtures to set up for code that asks for `names`, each after those that it needs. */
export function inOrderOfSetUp(fixtures: Map<string, Fixture>, names: Iterable<string>): Fixture[] {
  const [seen, ordered] = [new Set<string>(), [] as Fixture[]];
  const visit = (name: string): void => {
    const fixture = fixtures.get(name);
    if (!fixture || seen.has(name)) return;
    seen.add(name);
    fixture.needs.forEach(visit);
    ordered.push(fixture);
  };
  for (const name of names) visit(name);
  return ordered;
}
