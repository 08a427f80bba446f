// Dates as people write them. A date is returned as `2026-01-31`.

export type DateOrder = 'dmy' | 'mdy';

const dayMs = 86_400_000;
const longestDate = 80;
const timeOfDay =
  /(?:t|,? (?:at )?)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?)?(?: ?(?:z|utc|gmt|[+-]\d\d:?\d\d))?$/;
const weekday = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /;
const yearFirst = /^(\d{4})[-/. ]+(\d{1,2}|\p{L}+)[-/. ]+(\d{1,2})\.?$/u;
const compact = /^(\d{4})(\d\d)(\d\d)$/;
const yearLast = /^(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d\d)$/;
const dayThenName = /^(\d{1,2})(?:st|nd|rd|th|er)?[-/. ]*(?:of |de )?(\p{L}+)[-/., ]*(?:de )?(\d{4}|\d\d)$/u;
const nameThenDay = /^(\p{L}+)[-/. ]*(\d{1,2})(?:st|nd|rd|th)?[-/., ]+(\d{4}|\d\d)$/u;
const serialNumber = /^\d{5}(?:[.,]\d+)?$/;

let monthNames: Map<string, number> | undefined;

function listMonthNames(): Map<string, number> {
  const names = new Map([['mrz', 3]]);
  for (const locale of ['en-US', 'en-GB', 'de', 'es', 'fr', 'it', 'nl', 'pt'])
    for (const style of ['long', 'short'] as const) {
      const format = new Intl.DateTimeFormat(locale, { month: style, timeZone: 'UTC' });
      for (let month = 1; month <= 12; month++)
        names.set(
          format
            .format(Date.UTC(2000, month - 1))
            .toLowerCase()
            .replace('.', ''),
          month,
        );
    }
  return names;
}

function dateOf(year = '', month = '', day = ''): string | undefined {
  // Excel's rule for two digits: 29 is 2029, and 30 is 1930.
  const century = year.length > 2 ? 0 : Number(year) < 30 ? 2000 : 1900;
  const fullYear = century + Number(year);
  const monthNumber = /^\d/.test(month) ? Number(month) : ((monthNames ??= listMonthNames()).get(month) ?? 0);
  const date = new Date(Date.UTC(fullYear, monthNumber - 1, Number(day)));
  const exists = date.getUTCFullYear() === fullYear && date.getUTCMonth() === monthNumber - 1;
  return exists ? date.toISOString().slice(0, 10) : undefined;
}

/** Returns the date for Excel's count of days, in which 1 is 1900-01-01. */
export function dateOfSerial(serial: number): string | undefined {
  // Excel counts a 29 February 1900, which never was, as day 60.
  const days = Math.floor(Math.round(serial * 86_400) / 86_400);
  if (days < 1 || days === 60 || days > 2_958_465) return undefined;
  return new Date(Date.UTC(1899, 11, days < 60 ? 31 : 30) + days * dayMs).toISOString().slice(0, 10);
}

/** Returns the date that `text` is in this order, if it is one. A time of day is dropped. */
export function parseDate(text: string, order: DateOrder): string | undefined {
  if (text.length > longestDate) return undefined;
  const date = text.normalize().toLowerCase().replace(/\s+/g, ' ').replace(timeOfDay, '').replace(weekday, '');
  let parts = yearFirst.exec(date) ?? compact.exec(date);
  if (parts) return dateOf(parts[1], parts[2], parts[3]);
  parts = yearLast.exec(date);
  if (parts) return order === 'dmy' ? dateOf(parts[3], parts[2], parts[1]) : dateOf(parts[3], parts[1], parts[2]);
  parts = dayThenName.exec(date);
  if (parts) return dateOf(parts[3], parts[2], parts[1]);
  parts = nameThenDay.exec(date);
  if (parts) return dateOf(parts[3], parts[1], parts[2]);
  return serialNumber.test(date) ? dateOfSerial(Number(date.replace(',', '.'))) : undefined;
}
