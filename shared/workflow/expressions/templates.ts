// Expands placeholders such as `${variables.a.b}`. They only look up own keys, and inserted data is not expanded again.
import { placeholderPattern, solePlaceholderPattern } from '../../contract/nodes/formats.ts';
import { InputError, LimitError } from '../../core/errors.ts';
import { isObject, jsonBytes, own, type Json } from '../../core/json.ts';
import { formatBytes, formatCount, limits } from '../../core/limits.ts';
import { parsePath, lookUp } from './data-paths.ts';

/** Only a workflow with a batch has the scope `item`. In any other, `${item.id}` is plain text. */
export type Scopes = Record<'variables' | 'dictionary' | 'session', Json> & { item?: Json };

export function expand(template: Json, scopes: Scopes, count = sizeCounter()): Json {
  if (Array.isArray(template)) return template.map((item) => expand(item, scopes, count));
  if (isObject(template)) {
    return Object.fromEntries(Object.entries(template).map(([key, item]) => [key, expand(item, scopes, count)]));
  }
  if (typeof template !== 'string') return template;
  const path = solePlaceholder(template);
  return path && hasScope(scopes, path) ? count(valueIn(scopes, path) ?? null) : expandText(template, scopes, count);
}

export function expandText(template: string, scopes: Scopes, count = sizeCounter()): string {
  return replacePlaceholders(template, (path, written) =>
    hasScope(scopes, path) ? count(asText(valueIn(scopes, path))) : written,
  );
}

export function namesItem(path: string): boolean {
  return path.startsWith('item');
}

function hasScope({ item }: Scopes, path: string): boolean {
  return item !== undefined || !namesItem(path);
}

/** Returns a function that throws once the values passed through it are too large. A template can repeat a value. */
function sizeCounter(): <T extends Json>(value: T) => T {
  let size = 0;
  return (value) => {
    size += typeof value === 'string' ? value.length : jsonBytes(value);
    if (size <= limits.messageBytes) return value;
    throw new LimitError(
      `The placeholders expand to more than ${formatBytes(limits.messageBytes)} in all. Use a large value fewer times.`,
    );
  };
}

export function asText(value: Json | undefined): string {
  return typeof value === 'string' ? value : value === undefined ? '' : JSON.stringify(value);
}

export function replacePlaceholders(text: string, replace: (path: string, written: string) => string): string {
  return text.replace(placeholderPattern, (written, path: string) => replace(path, written));
}

/** Returns the placeholder's path if the template is one placeholder and nothing else. */
export function solePlaceholder(template: Json): string | undefined {
  return typeof template === 'string' ? solePlaceholderPattern.exec(template)?.[1] : undefined;
}

export function placeholdersIn(template: Json): string[] {
  if (typeof template === 'string') return [...template.matchAll(placeholderPattern)].map(([, path = '']) => path);
  return typeof template === 'object' && template ? Object.values(template).flatMap(placeholdersIn) : [];
}

export function valueIn(scopes: Scopes, path: string): Json | undefined {
  // The session store is flat, so a dot is part of the key.
  return path.startsWith('session.')
    ? own(scopes.session, path.slice('session.'.length))
    : lookUp(scopes, parsePath(path));
}

/** Returns each piece of text that has the form `${…}`, whether or not it is a placeholder. */
export function placeholderLikeIn(template: Json): string[] {
  if (typeof template === 'string') return template.match(/\$\{[^{}]*\}/g) ?? [];
  return typeof template === 'object' && template ? Object.values(template).flatMap(placeholderLikeIn) : [];
}

/** Returns each piece of text that looks like a placeholder but is not one, such as `${variable.id}`. */
export function unknownPlaceholders(template: Json): string[] {
  return placeholderLikeIn(template).filter((written) => !solePlaceholder(written));
}

/** Expands a name, such as a lock's. An empty placeholder is an error, because the result would be a different name. */
export function expandName(field: string, template: string, scopes: Scopes): string {
  const count = sizeCounter();
  const name = replacePlaceholders(template, (path, written) => {
    if (!hasScope(scopes, path)) return written;
    const text = count(asText(valueIn(scopes, path) ?? undefined));
    if (text.trim() !== '') return text;
    throw new InputError(`In ${field}, \${${path}} is empty. Give it a value.`);
  });
  if (name.length <= limits.keyLength) return name.normalize('NFC');
  throw new InputError(
    `Once expanded, ${field} is longer than ${formatCount(limits.keyLength)} characters. Use a shorter value.`,
  );
}
