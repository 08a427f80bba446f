import { StepwrightError } from '../core/errors.ts';
import { formatBytes, limits } from '../core/limits.ts';

/** Escapes a value so that it cannot change the meaning of the text around it. `before` is the text up to the token. */
type Escape = (value: string, before: string) => string;

const percentEncode = (value: string): string =>
  encodeURIComponent(value.toWellFormed()).replace(
    /[!'()*~]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );

const unicodeEscapes = (value: string): string =>
  value.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

export const escapes = {
  text: (value) => value,
  // A token at the very start is the URL itself, not a component of one.
  url: (value, before) => (before === '' ? value : percentEncode(value)),
  form: percentEncode,
  json: (value) => JSON.stringify(value).slice(1, -1),
  markup: (value) => value.replace(/[&<>"'`=\s]/g, (character) => `&#${character.charCodeAt(0)};`),
  // These escapes are valid inside any kind of quotes, and cannot inject code outside them.
  code: unicodeEscapes,
  selector: escapeInSelector,
} satisfies Record<string, Escape>;

export type EscapeContext = keyof typeof escapes;

function escapeInSelector(value: string, before: string): string {
  // The text before each token is scanned again, so its length must be bounded.
  if (before.length > limits.credentialBytes) {
    const message = `A credential's token starts more than ${formatBytes(limits.credentialBytes)} into a selector. Shorten the selector.`;
    throw new StepwrightError('CredentialError', message);
  }
  const [, openQuote] = /(["'`])/.exec(before.replace(/\\.|(["'`])(?:\\.|(?!\1)[^\\])*\1/gs, '')) ?? [];
  if (openQuote) return value.replaceAll('\\', '\\\\').replaceAll(openQuote, `\\${openQuote}`);
  if (/^[\p{L}\p{N}_-]*$/u.test(value) || (before === 'text=' && /^[^"'`/](?!.*>>)/s.test(value))) return value;
  const message = 'A credential with punctuation would change the meaning of this selector. Put its token in quotes.';
  throw new StepwrightError('CredentialError', message);
}

export function looksLikeJson(text: string): boolean {
  return /^\s*(\{\s*"[^]*\}|\[\s*(["{[]|(-?\d[\d.e+-]*|true|false|null)\s*,)[^]*\])\s*$/.test(text);
}

export function escapeContextOfBody(contentType = '', body = ''): EscapeContext {
  if (/json/i.test(contentType)) return 'json';
  if (/x-www-form-urlencoded/i.test(contentType)) return 'form';
  if (/javascript/i.test(contentType)) return 'code';
  if (/html|xml/i.test(contentType)) return 'markup';
  return looksLikeJson(body) ? 'json' : 'text';
}
