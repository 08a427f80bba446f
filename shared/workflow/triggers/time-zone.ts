const minuteMs = 60_000;
// No zone changes its clocks twice in a week.
const weekMs = 7 * 86_400_000;

export interface ClockChange {
  at: number;
  /** How far the clocks move. It is negative when they go back. */
  shiftMs: number;
}

/** A time zone's offsets from UTC, from Node's own data. */
export class TimeZone {
  readonly #format: Intl.DateTimeFormat;

  constructor(timeZone: string) {
    this.#format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  }

  /** Returns how many milliseconds the zone's clocks are ahead of UTC. */
  offsetAt(ms: number): number {
    const [offset] = /[+-]\d\d:\d\d/.exec(this.#format.format(ms)) ?? ['Z'];
    return -Date.parse(`1970-01-01T00:00${offset}`);
  }

  /** Yields each change after `from` and no later than `to`, in order. */
  *changesBetween(from: number, to: number): Generator<ClockChange, undefined> {
    let offset = this.offsetAt(from);
    for (let start = from; start < to; start += weekMs) {
      const end = Math.min(start + weekMs, to);
      const shiftMs = this.offsetAt(end) - offset;
      if (shiftMs !== 0) yield { at: this.#endOfOffset(offset, start, end), shiftMs };
      offset += shiftMs;
    }
  }

  #endOfOffset(offset: number, start: number, end: number): number {
    let [before, after] = [Math.floor(start / minuteMs), Math.floor(end / minuteMs)];
    while (after - before > 1) {
      const middle = Math.floor((before + after) / 2);
      if (this.offsetAt(middle * minuteMs) === offset) before = middle;
      else after = middle;
    }
    return after * minuteMs;
  }
}
