import { StepwrightError } from './errors.ts';
import type { Json } from './json.ts';
import { limits } from './limits.ts';
import { cutText } from './text.ts';

const unitMs = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;

export const durationPattern = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)?$/;

/** Converts a number of seconds, or text such as `30s`, to milliseconds. Returns NaN for anything else. */
export function parseDuration(duration: number | string): number {
  if (typeof duration === 'number') return roundUpMs(duration * 1000);
  const [, amount, unit = 's'] = durationPattern.exec(duration) ?? [];
  return roundUpMs(Number(amount) * unitMs[unit as keyof typeof unitMs]);
}

/** Rounds up, but ignores floating-point error: 1.1 hours would otherwise be 1 ms more than 66 minutes. */
function roundUpMs(ms: number): number {
  const whole = Math.ceil(Number(ms.toPrecision(15)));
  return Number.isFinite(whole) ? whole : NaN;
}

export function formatDuration(ms: number): string {
  const [unit, size] = Object.entries(unitMs).find(([, size]) => ms >= size && ms % size === 0) ?? ['ms', 1];
  return `${ms / size}${unit}`;
}

export function waitMsOf(duration: Json): number {
  const ms = typeof duration === 'number' || typeof duration === 'string' ? parseDuration(duration) : NaN;
  if (ms >= 0 && ms <= limits.longestWaitMs) return ms;
  const remedy = `Give seconds, or text such as 30s, 5m or 2h, up to ${formatDuration(limits.longestWaitMs)}.`;
  throw new StepwrightError('InvalidInput', `Cannot wait for ${cutText(JSON.stringify(duration), 200)}. ${remedy}`);
}
