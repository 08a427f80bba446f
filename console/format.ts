import type { Json, JsonObject } from '../shared/client/index.ts';

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const minutes = Math.floor(ms / 60_000);
  return minutes < 60
    ? `${minutes} min ${Math.floor(ms / 1000) % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export function time(iso: string): string {
  return dateAndTime.format(new Date(iso));
}

export function size(bytes: number): string {
  return bytes < 1024
    ? `${bytes} B`
    : bytes < 1024 ** 2
      ? `${Math.round(bytes / 1024)} KB`
      : `${(bytes / 1024 ** 2).toFixed(1)} MB`;
}

/** The start of a run's or a version's id, which is enough to name it. */
export function shortId(id: string): string {
  return id.slice(0, 8);
}

export function pluralize(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;
}

export function textOf(value: Json | undefined): string {
  return typeof value === 'string' ? value : value === undefined ? '' : JSON.stringify(value, null, 2);
}

/** A value on one line, for a table. */
export function inBrief(value: Json): string {
  const plain = (part: Json): string => (typeof part === 'string' ? part : JSON.stringify(part));
  const parts = isObject(value)
    ? Object.entries(value).map(([name, part]) => `${name}: ${plain(part)}`)
    : [value === null ? '' : plain(value)];
  return parts.join(', ').slice(0, 300);
}

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
