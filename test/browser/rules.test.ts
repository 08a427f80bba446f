import fs from 'node:fs';
import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { ruleFor, rules } from '../../shared/browser/guard/rules.ts';

/** Every method of the installed protocol, with the names of its parameters. */
function protocolMethods() {
  const source = fs.readFileSync(createRequire(import.meta.url).resolve('playwright-core/lib/coreBundle'), 'utf8');
  const types = [...source.matchAll(/scheme\.(\w+)Initializer = /g)]
    .map(([, type]) => type)
    .sort((a, b) => b.length - a.length);
  const bodies = new Map(
    [...source.matchAll(/^ {4}scheme\.(\w+)Params = ([^;]*);/gm)].map(([, name, body]) => [name, body]),
  );
  return [...bodies].map(([name, body]) => {
    const type = types.find((candidate) => name.startsWith(candidate));
    const inherited = bodies.get(/^tType\("(\w+)Params"\)/.exec(body)?.[1]);
    const params = [...(inherited ?? body).matchAll(/^ {6}(\w+):/gm)].map(([, param]) => param);
    return { type, method: name.slice(type.length).replace(/^./, (letter) => letter.toLowerCase()), params };
  });
}

test('the table allows or refuses every method, and every parameter of those that it allows', () => {
  const methods = protocolMethods();
  const undecided = methods.flatMap(({ type, method, params }) => {
    const rule = ruleFor(type, method);
    if (typeof rule === 'object')
      return params.filter((param) => !rule.params[param]).map((param) => `${type}.${method}(${param})`);
    return rule ? [] : [`${type}.${method}`];
  });
  expect(methods).toContainEqual({ type: 'Frame', method: 'goto', params: ['url', 'waitUntil', 'referer'] });
  expect(undecided).toEqual([]);
});

test('the table names no method that the protocol lacks', () => {
  const known = protocolMethods().map(({ type, method }) => `${type}.${method}`);
  const named = Object.entries(rules).flatMap(([type, methods]) =>
    typeof methods === 'object' ? Object.keys(methods).map((method) => `${type}.${method}`) : [],
  );
  expect(named.filter((name) => !known.includes(name))).toEqual([]);
});
