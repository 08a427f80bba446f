import { posix } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { FileError } from '../../shared/system/files/errors.ts';
import { locate, safeFileName } from '../../shared/system/files/paths.ts';
import { parsePath, lookUp, withValueAt } from '../../shared/workflow/expressions/data-paths.ts';
import { checkDestination, destinationOf } from '../../shared/workflow/model/destination.ts';
import { json, key, oneOf, scopesOf, textOf } from './arbitraries.ts';
import { attempt, check } from './check.ts';

describe('a path in data', () => {
  const hasPlainPrototypes = (value) =>
    typeof value !== 'object' ||
    value === null ||
    (Object.getPrototypeOf(value) === (Array.isArray(value) ? Array : Object).prototype &&
      Object.values(value).every(hasPlainPrototypes));

  test('reads what was written, and changes neither the original nor a prototype', () => {
    check(600, json, fc.array(key, { minLength: 1, maxLength: 4 }), json, (root, keys, value) => {
      const before = JSON.stringify(root);
      const written = withValueAt(root, parsePath(keys.join('.').replace(/\.(\d+)/g, '[$1]')), value);
      expect(lookUp(JSON.parse(JSON.stringify(written)), keys)).toEqual(value);
      expect(JSON.stringify(root)).toBe(before);
      expect(hasPlainPrototypes(written)).toBe(true);
      expect(Object.keys(Object.prototype)).toEqual([]);
    });
  });

  test('has at most 100 keys', () => {
    expect(lookUp(withValueAt({}, Array(100).fill('a'), 1), Array(100).fill('a'))).toBe(1);
    expect(() => withValueAt({}, Array(50_000).fill('a'), 1)).toThrow('more than 100 keys');
  });
});

describe('a path of a file', () => {
  const pieces = ['/', '/', '..', '../', '.', '\\', 'a', 'workspace', 'shared/', 'é', '\ud800', ' ', 'x'.repeat(130)];

  test('is where a walk along its names ends, and inside one of the four folders', () => {
    const start = fc.constantFrom('', 'workspace/', '/home/agent/uploads/', '../agent/downloads/', '/home/agent');
    check(1000, start, textOf(pieces), (first, rest) => {
      const written = first + rest;
      const walked = written.startsWith('/') ? [] : ['home', 'agent'];
      for (const name of written.toWellFormed().split('/')) {
        if (name === '..') walked.pop();
        else if (name !== '' && name !== '.') walked.push(name);
      }
      const [, folder, path = '/'] =
        /^home\/agent\/(downloads|shared|uploads|workspace)(\/.*)?$/.exec(walked.join('/')) ?? [];
      const { value, refusal } = attempt(() => locate(written), FileError);
      if (refusal === 'ENAMETOOLONG') expect(Buffer.byteLength(path)).toBeGreaterThan(255);
      else if (folder) expect(value).toEqual({ folder, path });
      else expect(value).toBe(written !== '' && walked.join('/') === 'home/agent' ? 'home' : undefined);
    });
  });

  test('made from any name is one file in its folder, with room for a number', () => {
    check(600, textOf([...pieces, '\0', '\n', '.pdf', 'e\u0301', '😀'.repeat(300)]), (name) => {
      const safe = safeFileName(name);
      expect(safe).toMatch(/^[^/\\\p{Cc}]+$/u);
      for (const stored of [safe, `${safe} (10000)`])
        expect(locate(`downloads/${stored}`)).toEqual({ folder: 'downloads', path: `/${stored}` });
    });
  });

  test('keeps its extension behind any number of accents', () => {
    expect(safeFileName(`a${'\u0301\u0316'.repeat(500_000)}.pdf`)).toMatch(/….pdf$/);
  });
});

test('data cannot lead a delivery out of its folder, or from a bucket to this machine', () => {
  const data = textOf(['.', '..', '/', '\\', 'a', 's3://', ' '], 4);
  const rest = textOf(['${variables.a}', '${variables.b}', '${variables.a}', '/', 'x'], 4);
  check(1000, oneOf('out/ out/x out/. s3://out/ s3://'), rest, data, data, (start, end, a, b) => {
    fc.pre(!attempt(() => checkDestination(start + end)).refusal);
    const { value, refusal } = attempt(() => destinationOf(start + end, scopesOf({ a, b })));
    if (refusal) expect(refusal).toMatch(/leaves its folder|is empty|names no bucket/);
    else if (start === 's3://') expect(value).toHaveProperty('bucket');
    else if (start === 's3://out/') expect(value.bucket).toBe('out');
    else expect(posix.resolve('/base', value.folder.replaceAll('\\', '/'))).toMatch(/^\/base\/out(\/|$)/);
  });
});
