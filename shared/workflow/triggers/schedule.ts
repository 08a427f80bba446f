// Computes when a schedule fires locally, and translates it for EventBridge Scheduler.
import { CronExpressionParser, type CronExpression } from 'cron-parser';
import { asError, InputError } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { TimeZone } from './time-zone.ts';

interface CronSchedule {
  cron: string;
  timezone: string;
}

export type Schedule = CronSchedule | { everyMs: number };

const dayMs = 86_400_000;
// A schedule for one day of the month meets a clock change only in some years.
const lookAheadMs = 10 * 365 * dayMs;

export function checkTimezone(timezone: string): void {
  try {
    // Intl also takes an offset such as +02:00, which AWS does not.
    if (/^[a-z]/i.test(new Intl.DateTimeFormat('en', { timeZone: timezone }).resolvedOptions().timeZone)) return;
  } catch {
    // An unknown time zone is reported below.
  }
  throw new InputError(`"${timezone}" is not a time zone. Use a name such as Europe/Berlin or UTC.`);
}

/** Returns the EventBridge Scheduler expression. Throws if the schedule is invalid or AWS cannot express it. */
export function awsExpression(schedule: Schedule): string {
  if ('cron' in schedule) return awsCron(schedule.cron);
  const minutes = schedule.everyMs / 60_000;
  if (Number.isSafeInteger(minutes)) return `rate(${minutes} ${minutes === 1 ? 'minute' : 'minutes'})`;
  throw new InputError('every must be in whole minutes, such as every: 15m.');
}

/** Returns the first time after `ms` at which the schedule fires. */
export function nextTime(schedule: Schedule, ms: number): number {
  if ('everyMs' in schedule) return (Math.floor(ms / schedule.everyMs) + 1) * schedule.everyMs;
  // A change in the last day can still add a skipped time, or rule out a repeated one.
  return nextCronTime(schedule.cron, new TimeZone(schedule.timezone), ms, ms - dayMs);
}

/** Follows the zone's clocks from `since`. Near a change, cron-parser's own answer depends on when it is asked. */
function nextCronTime(cron: string, zone: TimeZone, ms: number, since: number): number {
  const time = nextAtOffset(cron, zone.offsetAt(since), ms);
  const change = zone.changesBetween(since, time).next().value;
  if (!change) return time;
  const { at, shiftMs } = change;
  const isHourly = CronExpressionParser.parse(cron).fields.hour.values.length === 24;
  const repeatedMs = isHourly ? 0 : Math.max(-shiftMs, 0);
  const afterChange = nextCronTime(cron, zone, Math.max(ms, at + repeatedMs - 1), at);
  // A skipped time fires when it would have come if the clocks had not changed.
  return time < at + shiftMs ? Math.min(time, afterChange) : afterChange;
}

function nextAtOffset(cron: string, offsetMs: number, ms: number): number {
  return (
    CronExpressionParser.parse(cron, { currentDate: ms + offsetMs, tz: 'UTC' })
      .next()
      .getTime() - offsetMs
  );
}

/** Returns the next local time, such as `2027-03-28 02:30`, whose run a stack leaves out as the clocks go forward. */
export function nextSkippedTime({ cron, timezone }: CronSchedule, ms: number): string | undefined {
  const zone = new TimeZone(timezone);
  for (const { at, shiftMs } of zone.changesBetween(ms, ms + lookAheadMs)) {
    if (shiftMs < 0) continue;
    const offsetMs = zone.offsetAt(at - 1);
    const time = nextAtOffset(cron, offsetMs, at - 1);
    // No run is lost if the schedule fires at that moment anyway, as an hourly one does.
    if (time < at + shiftMs && nextAtOffset(cron, offsetMs + shiftMs, time - 1) !== time)
      return new Date(time + offsetMs).toISOString().slice(0, 16).replace('T', ' ');
  }
  return undefined;
}

function awsCron(cron: string): string {
  const fail = (why: string): never => {
    throw new InputError(`The schedule "${cutText(cron, limits.scheduleLength)}" ${why}.`);
  };
  if (cron.length > limits.keyLength) fail('is too long. Use ranges and steps, such as 1-5 and */10');
  const written = cron.trim().split(/\s+/);
  // Only months and weekdays have names. In the other fields, cron-parser would take an H for a random number.
  const isPlain = written.every((field, index) => (index < 3 ? /^[\d*,/-]+$/ : /^([\d*,/-]|[a-z]{3})+$/i).test(field));
  if (written.length !== 5 || !isPlain)
    fail('must have five fields of numbers, names, "*", "-", "," and "/", such as "0 2 * * MON-FRI"');
  const { minute, hour, dayOfMonth, month, dayOfWeek } = fieldsOf(cron, fail);
  // Cron counts weekdays from 0, with 7 for Sunday too. AWS counts them from 1.
  const weekdays = [...new Set(dayOfWeek.values.map((day) => (Number(day) % 7) + 1))];
  const [days, byWeekday] = [listOf(dayOfMonth.values, 31), listOf(weekdays, 7)];
  if (!dayOfMonth.isWildcard && !dayOfWeek.isWildcard)
    fail('names both days of the month and weekdays, which AWS does not support. Split it into two triggers');
  const [day, weekday] = byWeekday === '*' ? [days, '?'] : ['?', byWeekday];
  const expression = `cron(${listOf(minute.values, 60)} ${listOf(hour.values, 24)} ${day} ${listOf(month.values, 12)} ${weekday} *)`;
  return expression.length <= limits.scheduleLength
    ? expression
    : fail('is too complex for AWS. Split it into two triggers');
}

function fieldsOf(cron: string, fail: (why: string) => never): CronExpression['fields'] {
  try {
    const parsed = CronExpressionParser.parse(cron, { tz: 'UTC' });
    parsed.next();
    return parsed.fields;
  } catch (error) {
    return fail(
      `is not valid: ${asError(error).message}. Write minute, hour, day, month and weekday, such as "0 2 * * MON-FRI"`,
    );
  }
}

function listOf(values: readonly (number | string)[], all: number): string {
  if (values.length === all) return '*';
  const ranges: [number, number][] = [];
  for (const value of values.map(Number).sort((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last?.[1] === value - 1) last[1] = value;
    else ranges.push([value, value]);
  }
  return ranges.map(([from, to]) => (from === to ? from : `${from}-${to}`)).join(',');
}
