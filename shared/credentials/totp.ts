import { Secret, TOTP, URI } from 'otpauth';
import { InputError } from '../core/errors.ts';

/** Parses an `otpauth:` URI or a base32 seed, which may have spaces or hyphens between its groups. */
export function readTotp(seed: string): TOTP {
  try {
    const generator = seed.startsWith('otpauth:')
      ? URI.parse(seed)
      : new TOTP({ secret: Secret.fromBase32(seed.replace(/[\s-]/g, '')) });
    if (generator instanceof TOTP && generator.secret.bytes.length > 0) return generator;
  } catch {
    // The library's error is dropped, because its message quotes the seed.
  }
  throw new InputError('The value is not a TOTP seed. Give the base32 seed (A-Z, 2-7) or the otpauth://totp/… URI.');
}
