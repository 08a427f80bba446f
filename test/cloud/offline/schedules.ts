// Reads EventBridge's own schedule expressions, so that a fault in Stepwright's translation to them shows.
import { CronExpressionParser } from 'cron-parser';

const unitMs = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };

/** The first time after `ms` at which the expression is due. A rate counts from `createdAt`. */
export function nextDue({ expression, timezone = 'UTC', createdAt }, ms) {
  const [, count, unit] = /^rate\((\d+) (minute|hour|day)s?\)$/.exec(expression) ?? [];
  if (count) {
    const everyMs = count * unitMs[unit];
    return createdAt + (Math.floor((ms - createdAt) / everyMs) + 1) * everyMs;
  }
  const [minute, hour, day, month, weekday, year] = /^cron\((.*)\)$/.exec(expression)?.[1].split(' ') ?? [];
  if (year !== '*' || (day === '?') === (weekday === '?')) throw new Error(`Cannot read the schedule ${expression}.`);
  // AWS counts weekdays from 1.
  const cron = [minute, hour, day, month, weekday.replace(/\d/g, (number) => number - 1)].join(' ');
  return CronExpressionParser.parse(cron.replace('?', '*'), { currentDate: ms, tz: timezone }).next().getTime();
}
