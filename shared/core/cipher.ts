import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { StepwrightError } from './errors.ts';

/** A JSON value, encrypted. */
export type Sealed<T> = string & { _holds?: T };

const algorithm = 'aes-256-gcm';
const version = 'v1';

/** Encrypts with AES-256-GCM. `owner` is the associated data, so one run's value cannot be decrypted as another's. */
export class Cipher {
  readonly #key: Buffer;

  constructor(key: Buffer) {
    this.#key = key;
  }

  seal<T>(value: T, owner: string): Sealed<T> {
    const nonce = randomBytes(12);
    const cipher = createCipheriv(algorithm, this.#key, nonce).setAAD(Buffer.from(owner));
    const body = Buffer.concat([cipher.update(gzipSync(JSON.stringify(value), { level: 1 })), cipher.final()]);
    return [version, ...[nonce, cipher.getAuthTag(), body].map((part) => part.toString('base64url'))].join('.');
  }

  open<T>(sealed: Sealed<T>, owner: string): T {
    try {
      const parts = sealed.split('.').map((part) => Buffer.from(part, 'base64url'));
      const [, nonce, tag, body] = parts as [Buffer, Buffer, Buffer, Buffer];
      const decipher = createDecipheriv(algorithm, this.#key, nonce, { authTagLength: 16 });
      decipher.setAAD(Buffer.from(owner)).setAuthTag(tag);
      return JSON.parse(gunzipSync(Buffer.concat([decipher.update(body), decipher.final()])).toString()) as T;
    } catch (cause) {
      const message = `Cannot decrypt ${owner}: it was stored with another key, or is damaged. Restore the key that it was stored with.`;
      throw new StepwrightError('DecryptionError', message, { cause });
    }
  }
}
