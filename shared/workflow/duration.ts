const unitMs = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;

export const durationPattern = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)?$/;

/** Milliseconds in a number of seconds or in text such as `30s`; NaN for anything else. */
export function parseDuration(duration: number | string): number {
  if (typeof duration === 'number') return Math.ceil(duration * 1000);
  const [, amount, unit = 's'] = durationPattern.exec(duration) ?? [];
  return Math.ceil(Number(amount) * unitMs[unit as keyof typeof unitMs]);
}

export function formatDuration(ms: number): string {
  const [unit, size] = Object.entries(unitMs).find(([, size]) => ms >= size && ms % size === 0) ?? ['ms', 1];
  return `${ms / size}${unit}`;
}
