// Says why an answer does not fit its question, in words for the person who typed it.
import type { Mismatch } from '../../workflow/schemas/user-schema.ts';

const characters: Record<string, [one: string, many: string]> = {
  '\\d': ['digit', 'digits'],
  '[0-9]': ['digit', 'digits'],
  '[A-Z]': ['capital letter', 'capital letters'],
  '[a-z]': ['small letter', 'small letters'],
  '[A-Za-z]': ['letter', 'letters'],
  '[a-zA-Z]': ['letter', 'letters'],
  '[A-Z0-9]': ['capital letter or digit', 'capital letters or digits'],
  '[A-Za-z0-9]': ['letter or digit', 'letters or digits'],
  '[a-zA-Z0-9]': ['letter or digit', 'letters or digits'],
};
const patternPart = /(\\d|\[[\w-]+\])(?:\{(\d+)(,\d*)?\}|(\+))?|((?:[\w /#:-]|\\[.+-])+)(?![{+*?])/gy;

/** Nothing of a secret answer is quoted, and that includes its keys. */
export function explainRefusal(found: Mismatch[], isSecret: boolean): string {
  const sentences = found.map(({ path, message, rule = message, pattern, description }) => {
    const subject = path.length === 0 ? 'it' : isSecret ? 'a part of it' : path.join('.');
    if (pattern === undefined) return `${subject} ${isSecret ? rule : message}`;
    const words = patternInWords(pattern);
    if (words) return `${subject} must be ${words}`;
    return `${subject} does not have the expected form${description ? ` (${description.replace(/\.$/, '')})` : ''}`;
  });
  return `The answer does not fit the question: ${[...new Set(sentences)].join('; ')}.`;
}

/** Undefined unless the pattern is a plain row of digits, letters and fixed text. */
function patternInWords(pattern: string): string | undefined {
  const body = /^\^(.+)\$$/.exec(pattern)?.[1] ?? '';
  const parts = [...body.matchAll(patternPart)];
  if (body === '' || parts.map(([text]) => text).join('') !== body) return undefined;
  const words = parts.map(([, set = '', least = '1', range, plus, fixed]) => {
    if (fixed) return `"${fixed.replaceAll('\\', '')}"`;
    const [one, many] = characters[set] ?? [];
    if (!one) return undefined;
    if (plus ?? range === ',') return `${least} or more ${many}`;
    return range ? `${least} to ${range.slice(1)} ${many}` : `${least} ${least === '1' ? one : many}`;
  });
  return words.includes(undefined) ? undefined : words.join(', then ');
}
