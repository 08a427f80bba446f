import { randomBytes } from 'node:crypto';
import { afterEach, expect, test, vi } from 'vitest';
import { Cipher } from '../../shared/core/cipher.ts';
import { Secrets } from '../../shared/credentials/secrets.ts';

const secretsWith = (value, more = {}) => new Secrets('run key', { KEY: { value, ...more } });
const fill = (secrets, authored, surroundings) =>
  secrets.fill(secrets.tokens.activate(authored), surroundings, new Set());

afterEach(() => vi.useRealTimers());

test.each([
  ['1234', 'A12345 and 12345, but 1234. and pin%3D1234', 'A12345 and 12345, but ##KEY##. and pin%3D##KEY##'],
  ['12345678', 'A123456789', 'A##KEY##9'],
  ['a-very-long-password', '<input value="a-very-long-p…>', '<input value="##KEY##…>'],
  [
    'a-very-long-password',
    `Basic ${btoa('me:a-very-long-password')} or Basic ${btoa('me:other')}`,
    `Basic me:##KEY## or Basic ${btoa('me:other')}`,
  ],
])('the value %s in %s', (value, text, masked) => {
  expect(secretsWith(value).mask({ [text]: [text] })).toEqual({ [masked]: [masked] });
});

test('a value that holds another is masked whole, and a plain one not at all', () => {
  const secrets = new Secrets('k', {
    A: { value: 'password' },
    B: { value: 'password-two' },
    C: { value: 'clinic', plain: true },
  });
  expect(secrets.mask('password-two at clinic')).toBe('##B## at clinic');
});

test("neither a token nor another run's placeholder is filled in", () => {
  const text = `##KEY## ${new Secrets('other key', {}).tokens.activate('##KEY##')}`;
  expect(secretsWith('value').fill(text, 'text', new Set())).toBe(text);
});

test('a value cannot change the meaning of a selector', () => {
  const secrets = secretsWith('a"] >> b');
  expect(fill(secrets, '[title="##KEY##"]', 'selector')).toBe('[title="a\\"] >> b"]');
  expect(() => fill(secrets, '[title="x"] >> text=##KEY##', 'selector')).toThrow('Put its token in quotes');
});

// The vectors are those of RFC 6238, appendix B.
test.each([
  ['gezd gnbv gy3t qojq gezd gnbv gy3t qojq', '287082'],
  ['otpauth://totp/Portal?secret=GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ&digits=8', '94287082'],
])('the TOTP seed %s gives the current code, and both are masked', (seed, code) => {
  vi.useFakeTimers({ now: 59_000 });
  const secrets = secretsWith(seed, { totp: true });
  expect(fill(secrets, '##KEY##', 'text')).toBe(code);
  expect(secrets.mask(`${code} GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ`)).toBe('##KEY## ##KEY##');
});

test('a sealed value opens only with its key and for its owner', () => {
  const cipher = new Cipher(randomBytes(32));
  const sealed = cipher.seal({ a: 'é' }, 'run 1');
  expect(cipher.open(sealed, 'run 1')).toEqual({ a: 'é' });
  expect(() => cipher.open(sealed, 'run 2')).toThrow('Cannot decrypt run 2');
  expect(() => new Cipher(randomBytes(32)).open(sealed, 'run 1')).toThrow('another key');
});
