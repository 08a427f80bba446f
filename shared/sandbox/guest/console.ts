import type { LogLevel } from '../../workflow/parse/format.ts';
import { post } from './host.ts';
import { library } from './libraries.ts';

// The host truncates lines to a shorter length after masking them, so this limit never exposes half of a credential.
const maxLineLength = 64 * 1024;

export function formatLine(...values: unknown[]): string {
  const isPlain = values.length === 1 && typeof values[0] === 'string';
  const text = isPlain ? String(values[0]) : library('inspect').format(...values);
  return text.slice(0, maxLineLength);
}

export function logger(level: LogLevel): (...values: unknown[]) => void {
  return (...values) => post({ type: 'log', level, text: formatLine(...values) });
}

const [debug, info, warn, error] = [logger('debug'), logger('info'), logger('warning'), logger('error')];
const timerStarts = new Map<string, number>();
const counts = new Map<string, number>();
const timeLog = (label = 'default'): void => info(`${label}: ${Date.now() - (timerStarts.get(label) ?? NaN)}ms`);

export const scriptConsole = {
  debug,
  trace: debug,
  log: info,
  info,
  dir: (value: unknown) => info('%O', value),
  table: (value: unknown) => info('%O', value),
  group: info,
  groupEnd: () => undefined,
  warn,
  error,
  assert: (condition: unknown, ...values: unknown[]) => (condition ? undefined : error('Assertion failed:', ...values)),
  count: (label = 'default') => info(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`),
  time: (label = 'default') => void timerStarts.set(label, Date.now()),
  timeLog,
  timeEnd: timeLog,
};
