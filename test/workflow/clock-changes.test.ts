import { describe, expect, test } from 'vitest';
import { nextSkippedTime, nextTime } from '../../shared/workflow/triggers/schedule.ts';
import { readWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
import { bundleOf } from '../support/workflows.ts';

const hourMs = 3_600_000;
const pollMs = hourMs / 3;

/** The times, in UTC, at which a schedule fires in the four hours after `from`, if it is asked every `pollMs`. */
function firings(cron: string, timezone: string, from: string): string {
  const times: string[] = [];
  for (let since = Date.parse(from); since < Date.parse(from) + 4 * hourMs; since += pollMs) {
    const time = nextTime({ cron, timezone }, since);
    if (time <= since + pollMs) times.push(new Date(time).toISOString().slice(11, 16));
  }
  return times.join(' ');
}

describe('a local schedule', () => {
  test.each([
    ['30 2 * * *', 'Europe/Berlin', '2027-03-27T23:00Z', '01:30'],
    ['0 2 * * SUN', 'Europe/Berlin', '2027-03-27T23:00Z', '01:00'],
    ['30 2,3 * * *', 'Europe/Berlin', '2027-03-27T23:00Z', '01:30'],
    ['15,45 1-2 * * *', 'Europe/Berlin', '2027-03-27T23:00Z', '00:15 00:45 01:15 01:45'],
    ['30 * * * *', 'Europe/Berlin', '2027-03-27T23:00Z', '23:30 00:30 01:30 02:30'],
    ['30 2 * * *', 'America/New_York', '2027-03-14T05:00Z', '07:30'],
    ['0 0 * * SUN', 'America/Santiago', '2025-09-07T02:00Z', '04:00'],
    ['15 2 * * *', 'Australia/Lord_Howe', '2027-10-02T14:00Z', '15:45'],
    ['30 2 * * *', 'Europe/Berlin', '2027-10-30T23:00Z', '00:30'],
    ['0 2,3 * * *', 'Europe/Berlin', '2027-10-30T23:00Z', '00:00 02:00'],
    ['30 * * * *', 'Europe/Berlin', '2027-10-30T23:00Z', '23:30 00:30 01:30 02:30'],
    ['45 1 * * *', 'Australia/Lord_Howe', '2027-04-03T13:00Z', '14:45'],
    ['30 1 * * *', 'Antarctica/Troll', '2027-10-30T23:00Z', '23:30'],
  ])('%s in %s, in the night of %s, fires at %s', (cron, timezone, from, times) => {
    expect(firings(cron, timezone, from)).toBe(times);
  });

  test('finds a time that is several clock changes away', () => {
    const time = nextTime({ cron: '0 12 29 2 *', timezone: 'Europe/Berlin' }, Date.parse('2024-07-01'));
    expect(new Date(time).toISOString()).toBe('2028-02-29T11:00:00.000Z');
  });
});

test.each([
  ['30 2 * * *', 'Europe/Berlin', '2027-03-28 02:30'],
  ['0 */2 * * *', 'America/New_York', '2027-03-14 02:00'],
  ['0 2 1 * *', 'Australia/Sydney', '2028-10-01 02:00'],
  ['0 2 * * MON-FRI', 'Europe/Berlin', undefined],
  ['0 3 * * *', 'Europe/Berlin', undefined],
  ['*/15 * * * *', 'Europe/Berlin', undefined],
  ['30 2,3 * * *', 'Europe/Berlin', undefined],
  ['30 2 * * *', 'UTC', undefined],
])('of %s in %s, a stack skips %s', (cron, timezone, skipped) => {
  expect(nextSkippedTime({ cron, timezone }, Date.parse('2027-01-01'))).toBe(skipped);
});

test('a schedule that a stack would skip gets a warning, at its line', () => {
  const text = 'nodes: { done: { type: output } }\ntriggers:\n  - timezone: Europe/Berlin\n    schedule: 30 2 * * *';
  expect(readWorkflow(bundleOf({ 'workflow.yaml': text })).document.problems).toMatchObject([
    { severity: 'warning', line: 4, message: expect.stringMatching(/02:30 does not exist in Europe\/Berlin.*skips/) },
  ]);
});
