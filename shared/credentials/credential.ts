import { InputError } from '../core/errors.ts';
import { formatBytes, limits } from '../core/limits.ts';
import { readTotp } from './totp.ts';

export interface Credential {
  value: string;
  /** The value is a TOTP seed, and its token is replaced with the current code. */
  totp?: boolean | undefined;
  /** The value is not secret, so it is filled in but never masked. */
  plain?: boolean | undefined;
  /** If this is not empty, the credential may be sent to these origins only. */
  origins?: string[] | undefined;
}

export type Credentials = Record<string, Credential>;

export const keyPattern = `[A-Z][A-Z0-9_]{0,${limits.nameLength - 1}}`;
/** Matches a token as the model reads and writes it. The groups are an optional escaping backslash and the key. */
export const modelTokenPattern = new RegExp(String.raw`(\\?)##(${keyPattern})##`);

/** Validates a credential's key, and returns it in upper case, as a token has it. */
export function readKey(input: string): string {
  const key = input.toUpperCase();
  if (new RegExp(`^${keyPattern}$`).test(key)) return key;
  throw new InputError(`"${input}" cannot be a credential's key. Use a letter, then up to 63 letters, digits or "_".`);
}

export function readCredential({ value, totp, plain, origins = [] }: Credential): Credential {
  if (value === '') throw new InputError('The value is empty. Type it at the prompt, or pipe it to this command.');
  if (Buffer.byteLength(value) > limits.credentialBytes) {
    throw new InputError(`The value is over the limit of ${formatBytes(limits.credentialBytes)} for a credential.`);
  }
  if (totp && plain) throw new InputError('A TOTP seed is a secret. Leave out --plain.');
  if (totp) readTotp(value);
  return { value, totp, plain, origins: origins.map(readOrigin) };
}

function readOrigin(input: string): string {
  const url = URL.parse(input);
  if (url && /^https?:$/.test(url.protocol) && !url.hostname.includes('*')) return url.origin;
  throw new InputError(`"${input}" is not an origin. Write it as https://portal.example, with no wildcard.`);
}
