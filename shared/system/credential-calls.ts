// The host's side of `system/credentials`. The script sees only placeholders, for both the inputs and the result.
import { createHmac } from 'node:crypto';
import { z } from 'zod';
import { safeParse } from '../core/safe-parse.ts';
import { LimitError } from '../core/errors.ts';
import { formatBytes, limits } from '../core/limits.ts';
import { escapeContextOfBody, type EscapeContext } from '../credentials/escapes.ts';
import type { Secrets } from '../credentials/secrets.ts';

export async function base64Of(secrets: Secrets, text: string): Promise<string> {
  const sources = new Set<string>();
  const value = Buffer.from(await filled(secrets, text, 'text', sources)).toString('base64');
  if (value.length > (limits.base64Bytes / 3) * 4)
    throw new LimitError(`base64() takes at most ${formatBytes(limits.base64Bytes)}. For other data, use Buffer.`);
  return secrets.addComputed('BASE64', value, sources);
}

export async function charactersOf(secrets: Secrets, text: string): Promise<string[]> {
  const sources = new Set<string>();
  const value = await filled(secrets, text, 'text', sources);
  if (value.length > limits.computedTokens)
    throw new LimitError(`characters() takes at most ${limits.computedTokens} characters. Enter a longer value whole.`);
  return secrets.addCharacters(value, sources);
}

const hmacOptions = z.object({
  key: z.string(),
  data: z.string(),
  algorithm: z
    .string()
    .transform((name) => name.toLowerCase().replace('-', ''))
    .pipe(z.enum(['md5', 'sha1', 'sha256', 'sha384', 'sha512']))
    .default('sha256'),
  encoding: z.enum(['hex', 'base64', 'base64url']).default('hex'),
  keyEncoding: z.enum(['utf8', 'hex', 'base64']).default('utf8'),
});

export async function hmacOf(secrets: Secrets, options: unknown): Promise<string> {
  const parsed = safeParse(hmacOptions, options);
  if (!parsed.success)
    throw new TypeError(
      `hmac(): ${parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; ')}.`,
    );
  const { key, data, algorithm, encoding, keyEncoding } = parsed.data;
  const sources = new Set<string>();
  const hmac = createHmac(algorithm, Buffer.from(await filled(secrets, key, 'text', sources), keyEncoding));
  // A JSON body is signed as it will be sent.
  hmac.update(await filled(secrets, data, escapeContextOfBody('', data), sources));
  return secrets.addComputed('HMAC', hmac.digest(encoding), sources);
}

async function filled(secrets: Secrets, text: string, context: EscapeContext, sources: Set<string>): Promise<string> {
  secrets.checkTokensAreWhole(text);
  return await secrets.withUnusedCodes(() => secrets.fill(text, context, sources));
}
