import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ConnectionFailures } from '../../shared/browser/session/connection-failures.ts';
import { sanitizeForScript } from '../../shared/browser/guard/incoming.ts';
import { fillCall } from '../../shared/browser/guard/outgoing.ts';
import { ruleFor, rules } from '../../shared/browser/guard/rules.ts';
import { Secrets } from '../../shared/credentials/secrets.ts';
import { json, jsonOf, key, mutated, nested, oneOf, textOf } from './arbitraries.ts';
import { attempt, check } from './check.ts';

const password = 'Hunter2:Zq "x"';
const secrets = new Secrets('run key', { KEY: { value: password } });
const token = secrets.tokens.placeholder('KEY');
const calls = Object.entries(rules).flatMap(([type, methods]) =>
  Object.entries(methods).flatMap(([method, rule]) => (rule.params ? [{ type, method, params: rule.params }] : [])),
);
const send = (type, method, params) => attempt(() => fillCall(ruleFor(type, method), params, secrets));

describe('a call', () => {
  const value = jsonOf(textOf([token, 'x', '"', 'https://a.test/', btoa(token)], 3));
  const anyCall = fc.constantFrom(...calls).chain(({ type, method, params }) => {
    const listed = fc.constantFrom('other', ...Object.keys(params));
    const name = fc.oneof({ weight: 8, arbitrary: listed }, key, oneOf('localPaths path'));
    const written = fc.array(fc.tuple(name, value), { maxLength: 3 }).map(Object.fromEntries);
    return fc.record({ type: fc.constant(type), method: fc.constant(method), written });
  });

  test('passes with listed parameters only, and with no credential that is not accounted for', () => {
    check(1000, anyCall, ({ type, method, written }) => {
      const kinds = new Map(Object.entries(rules[type][method].params));
      const { value: filled, refusal } = send(type, method, written);
      if (refusal) return void expect(refusal).not.toMatch(/hunter2/i);
      expect(Object.keys(filled.params)).toEqual(Object.keys(written));
      for (const [name, sent] of Object.entries(filled.params)) {
        expect(kinds.get(name) ?? 'refused').not.toBe('refused');
        if (kinds.get(name) === 'selector' || !/Hunter2|\\u0048/.test(JSON.stringify(sent))) continue;
        expect(kinds.get(name)).not.toBe('plain');
        expect([...filled.exposed]).toEqual(['KEY']);
      }
    });
  });

  test('has no rule under an inherited name', () => {
    check(100, fc.oneof(key, oneOf('Page Frame')), key, (type, method) => {
      expect(ruleFor(type, method)).toBeUndefined();
    });
  });

  test('goes to no address of a forbidden scheme, however it is spelt', () => {
    const urls = oneOf(
      `file:///a chrome://version view-source:http://a.test javascript:1 about:blank about:version filesystem:http://a.test/t ftp://a.test http://a.test data:,a localhost:1 ${token}`,
    );
    const written = fc.oneof(urls, mutated(urls, [...' \t\n\0:/\\#?@F', 'http:', 'about:blank', 'localhost', token]));
    const call = oneOf('Frame.goto Route.continue APIRequestContext.fetch');
    check(600, call, written, (name, url) => {
      const { value, refusal } = send(...name.split('.'), { url });
      if (refusal) return void expect(refusal).not.toMatch(/hunter2/i);
      const { href, protocol, pathname } = new URL(value.params.url);
      expect(value.params.url).toBe(href);
      expect(['http:', 'https:', 'data:', 'blob:', 'about:blank']).toContain(
        protocol === 'about:' ? protocol + pathname : protocol,
      );
    });
  });

  test('fills a JSON body so that it stays JSON, whatever else the headers hold', () => {
    check(200, json, json, (name, other) => {
      const body = JSON.stringify([other, token]);
      const { value } = send('Route', 'fulfill', { body, headers: [{ name, value: other }] });
      expect(JSON.parse(value.params.body)).toEqual([other, password]);
    });
  });

  test('that is nested without end is refused', () => {
    expect(send('Frame', 'evaluateExpression', { arg: JSON.parse(nested(50_000)) }).refusal).toMatch('too deeply');
  });
});

describe('a reply', () => {
  const receive = (result) => sanitizeForScript({ id: '1', result }, secrets, new ConnectionFailures(() => {})).result;
  const withToken = (value) =>
    JSON.parse(JSON.stringify(value).replaceAll(JSON.stringify(password).slice(1, -1), token));
  const text = textOf([password, ' ', 'x', 'é'], 3);

  /** As the protocol carries a value of the page. */
  function serialized(value) {
    if (Array.isArray(value)) return { a: value.map(serialized) };
    if (value instanceof Object) return { o: Object.entries(value).map(([k, item]) => ({ k, v: serialized(item) })) };
    return value === null ? { v: 'null' } : { [(typeof value)[0]]: value };
  }

  test('has a placeholder wherever it had a credential, and is otherwise the same', () => {
    check(200, jsonOf(text).map(serialized), text, (value, body) => {
      const base64 = (plain) => Buffer.from(plain).toString('base64');
      expect(receive({ value, binary: base64(body) })).toEqual({
        value: withToken(value),
        binary: base64(withToken(body)),
      });
    });
  });

  test("is masked in a page's stored records, under any key", () => {
    check(100, oneOf('type v d b method binary a'), text, (name, stored) => {
      const result = { origins: [{ indexedDB: [{ stores: [{ records: [{ value: { [name]: stored } }] }] }] }] };
      expect(receive(result)).toEqual(withToken(result));
    });
  });

  test('that is nested without end is refused', () => {
    expect(() => receive(JSON.parse(nested(50_000)))).toThrow('too deeply');
  });
});
