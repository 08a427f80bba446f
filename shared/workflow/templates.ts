// `${variables.a.b}`: a lookup of own keys, never code. One pass, so that data is not expanded again.
import { isObject, own, type Json } from '../core/json.ts';

export const scopeNames = ['variables', 'dictionary', 'session'] as const;
export type Scopes = Record<(typeof scopeNames)[number], Json>;

const placeholder = new RegExp(String.raw`\$\{\s*((?:${scopeNames.join('|')})(?:[.[][^{}]*?)?)\s*\}`, 'g');
const onePlaceholder = new RegExp(`^${placeholder.source}$`);

export function expand(template: Json, scopes: Scopes): Json {
  if (Array.isArray(template)) return template.map((item) => expand(item, scopes));
  if (isObject(template)) {
    return Object.fromEntries(Object.entries(template).map(([key, item]) => [key, expand(item, scopes)]));
  }
  if (typeof template !== 'string') return template;
  const [, path] = onePlaceholder.exec(template) ?? [];
  return path ? (lookUp(scopes, path) ?? null) : expandText(template, scopes);
}

export function expandText(template: string, scopes: Scopes): string {
  return template.replace(placeholder, (_match, path: string) => {
    const value = lookUp(scopes, path);
    if (value === undefined) return '';
    return typeof value === 'string' ? value : JSON.stringify(value);
  });
}

export function lookUp(root: Json, path: string): Json | undefined {
  const keys = path.replace(/\[(\d+)\]/g, '.$1').split('.');
  return keys.reduce<Json | undefined>((value, key) => own(value, key), root);
}

/** Text that looks like a placeholder and is none, such as `${variable.id}`. */
export function strayPlaceholders(template: Json): string[] {
  if (typeof template === 'string') return template.replace(placeholder, '').match(/\$\{[^{}]*\}/g) ?? [];
  return typeof template === 'object' && template ? Object.values(template).flatMap(strayPlaceholders) : [];
}
