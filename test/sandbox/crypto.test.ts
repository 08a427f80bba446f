import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { responseOf } from '../support/engine.ts';

test('a flow script has crypto, which refuses credentials and work without a bound', async () => {
  const exec = `import { createHash, createHmac, generateKeyPairSync, hash, pbkdf2Sync, randomBytes, scryptSync } from 'node:crypto';
    const { subtle } = crypto;
    const bytes = Buffer.from('a');
    const pbkdf2 = async (iterations, bits) => subtle.deriveBits(
      { name: 'PBKDF2', hash: 'SHA-1', salt: bytes, iterations },
      await subtle.importKey('raw', bytes, 'PBKDF2', false, ['deriveBits']),
      bits,
    );
    const attempts = {
      credential: [
        () => createHmac('sha256', '##PIN##'),
        () => createHash('md5').update('user:##PIN##'),
        () => subtle.digest('SHA-1', new TextEncoder().encode('##PIN##').buffer),
      ],
      rounds: [
        () => pbkdf2Sync('a', 'b', 2e9, 32, 'sha1'),
        () => pbkdf2Sync('a', 'b', 1e6, 1e6, 'sha1'),
        () => scryptSync('a', 'b', 8, { cost: 2 ** 14, p: 1e5, maxmem: 2e9 }),
        () => pbkdf2(['2e9'], 8),
      ],
      '16 MB': [() => randomBytes(2e9), () => hash('shake128', 'a', { outputLength: 2e9 }), () => pbkdf2(1, 2e9)],
      '4,096 bits': [
        () => generateKeyPairSync('rsa', { modulusLength: 1e5 }),
        () => subtle.generateKey({ name: 'RSA-OAEP', modulusLength: '1e5' }, true, ['encrypt']),
      ],
      'must be one of': [() => generateKeyPairSync('dh', { primeLength: 9000 })],
      'no algorithm': [() => subtle.importKey('raw-secret', bytes, 'Argon2id', false, ['deriveBits'])],
    };
    export async function exec() {
      const unrefused = [];
      for (const [refusal, list] of Object.entries(attempts)) {
        for (const attempt of list) {
          const message = await Promise.try(attempt).then(() => 'It ran.', ({ message }) => message);
          if (!message.includes(refusal)) unrefused.push(attempt + ': ' + message);
        }
      }
      Math.random = () => 0;
      return [unrefused, hash('sha256', 'a'), randomBytes(16).equals(randomBytes(16))];
    }`;
  expect(await responseOf(exec, { credentials: { PIN: 'pin-24680' } })).toEqual([
    [],
    createHash('sha256').update('a').digest('hex'),
    false,
  ]);
});

test('a library is evaluated only when a script uses it', async () => {
  // Loading a library sends its name, which passes through toJSON.
  const exec = () => {
    const loaded = [];
    Object.prototype.toJSON = function () {
      if (this.op === 'load') loaded.push(this.name);
      return this;
    };
    const uses = [() => crypto.randomUUID(), () => new FormData(), () => new ReadableStream(), () => new Blob()];
    return uses.map((use) => (use(), loaded.splice(0)));
  };
  expect(await responseOf(exec)).toEqual([['crypto'], ['blob'], ['web-streams', 'clone'], []]);
});
