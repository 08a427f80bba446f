// The other formats in which a date or a number may have been typed, and the functions that give them in a script.
import { runInThisContext } from 'node:vm';
import { quoted } from './code.ts';

export interface Format {
  /** This is each recording's value in this format. */
  texts: string[];
  code(access: string): string;
  /** This is the source of the function that the code calls. */
  helper: string;
  /** Two formats with different meanings would give different dates, and not only different spellings. */
  meaning: string;
  /** This is set for one part of a date alone. It matches the name of a field for that part. */
  part?: RegExp;
}

// A script cannot count on any package, so it gets these as source. They throw on a value that they cannot read.
const dateHelper = String.raw`/**
 * @param {string} text - A date.
 * @param {string} order - Of its year, month and day, such as 'YMD'.
 * @param {string} format - Such as 'DD.MM.YYYY' or 'MMMM D, YYYY'.
 */
function reformatDate(text, order, format, locale = 'en-US') {
  const numbers = /^(\d+)\D(\d+)\D(\d+)/.exec(text) ?? /^(\d{4})(\d\d)(\d\d)$/.exec(text) ?? [];
  const [year, month, day] = [...'YMD'].map((part) => Number(numbers[order.indexOf(part) + 1]));
  const date = new Date(Date.UTC(year, month - 1, day));
  if (date.getUTCFullYear() !== year || date.getUTCMonth() !== month - 1)
    throw new Error(JSON.stringify(text) + ' is not a date in the order ' + order + '.');
  return format.replace(/Y+|M+|D+/g, (part) => {
    if (part.startsWith('MMM'))
      return date.toLocaleString(locale, { month: part === 'MMM' ? 'short' : 'long', timeZone: 'UTC' });
    const digits = String(part[0] === 'Y' ? year : part[0] === 'M' ? month : day);
    return part.length === 2 ? digits.padStart(2, '0').slice(-2) : digits;
  });
}`;

const numberHelper = String.raw`/**
 * @param {string | number} value
 * @param {{ from?: string, point: string, group?: string, decimals?: number }} format - "from" is the value's own decimal mark.
 */
function reformatNumber(value, { from = '.', point, group = '', decimals }) {
  const [whole, fraction = '0', extra] = String(value).replace(/[\p{Sc}\s']/gu, '').split(from);
  if (!/^-?(\d{1,15}|\d{1,3}([.,]\d{3})+)$/.test(whole) || !/^\d+$/.test(fraction) || extra !== undefined)
    throw new Error(JSON.stringify(value) + ' is not a number with the decimal mark "' + from + '".');
  return Number(whole.replace(/[.,]/g, '') + '.' + fraction)
    .toLocaleString('en-US', { minimumFractionDigits: decimals, maximumFractionDigits: decimals ?? 20 })
    .replace(/[.,]/g, (mark) => (mark === '.' ? point : group));
}`;

type Value = string | number;
const reformatDate = runInThisContext(`(${dateHelper})`) as (...all: Value[]) => string;
const reformatNumber = runInThisContext(`(${numberHelper})`) as (value: Value, format: object) => string;

// Where the runs fit several formats of one meaning, the first is taken.
const numericDates = ['YYYY MM DD', 'MM DD YYYY', 'DD MM YYYY', 'MM DD YY', 'DD MM YY'].flatMap((parts) => [
  ...['/', '.', '-', ' ', ''].map((mark) => parts.replaceAll(' ', mark)),
  ...['/', '.', '-'].map((mark) => parts.replace('MM', 'M').replace('DD', 'D').replaceAll(' ', mark)),
]);
const namedDates = [
  'MMMM D, YYYY',
  'MMMM DD, YYYY',
  'D MMMM YYYY',
  'DD MMMM YYYY',
  'D. MMMM YYYY',
  'DD-MMMM-YYYY',
  'DD-MMMM-YY',
  'MMMM YYYY',
  'MMMM',
].flatMap((format) => [format, format.replace('MMMM', 'MMM')]);
const shortDates = ['MM/YYYY', 'MM.YYYY', 'YYYY-MM', 'MM/YY', 'DD', 'D', 'MM', 'M', 'YYYY', 'YY'];
const locales = ['en-US', 'de', 'fr', 'es', 'it', 'nl', 'pt'];
const partNames: Record<string, RegExp> = { D: /\b(day|dd)\b/i, M: /\b(month|mm)\b/i, Y: /\b(year|yy)\b/i };

const known = new Map<string, Format[]>();

/** `values` has one variable's value in each recording. */
export function formatsOf(values: Value[]): Format[] {
  if (!values.every((value) => /^\D{0,3}\d/.test(String(value)) && String(value).length < 40)) return [];
  const key = JSON.stringify(values);
  const formats = known.get(key) ?? [...dateFormatsOf(values), ...numberFormatsOf(values)];
  if (known.size === 1000) known.clear();
  known.set(key, formats);
  return formats;
}

function attempt(values: Value[], reformat: (value: Value) => string): string[] | undefined {
  try {
    return values.map(reformat);
  } catch {
    return undefined;
  }
}

function dateFormatsOf(values: Value[]): Format[] {
  const orders = ['YMD', 'MDY', 'DMY'].filter((order) => attempt(values, (value) => reformatDate(value, order, '')));
  const styles = [
    ...[...numericDates, ...shortDates].map((format) => [format]),
    ...locales.flatMap((locale, index) => namedDates.map((format) => (index === 0 ? [format] : [format, locale]))),
  ];
  return orders.flatMap((order) =>
    styles.flatMap((style): Format[] => {
      const [format = ''] = style;
      const texts = values.map((value) => reformatDate(value, order, ...style));
      const plain = {
        texts,
        code: (access: string) => `reformatDate(${[access, ...[order, ...style].map(quoted)].join(', ')})`,
        helper: dateHelper,
        meaning: order + format.replace(/(?<!M)MM(?!M)/, 'M').replace('DD', 'D'),
        part: /^(\w)\1*$/.test(format) ? partNames[format.charAt(0)] : undefined,
      };
      const upper = {
        texts: texts.map((text) => text.toUpperCase()),
        code: (access: string) => `${plain.code(access)}.toUpperCase()`,
      };
      return format.includes('MMM') ? [plain, { ...plain, ...upper }] : [plain];
    }),
  );
}

function numberFormatsOf(values: Value[]): Format[] {
  const marks = values.every((value) => typeof value === 'number') ? ['.'] : ['.', ','];
  const readable = marks.filter((from) => attempt(values, (value) => reformatNumber(value, { from, point: '.' })));
  const styles = ['.', ','].flatMap((point) =>
    ['', point === '.' ? ',' : '.', ' ', "'"].flatMap((group) =>
      [2, undefined, 1, 3].map((decimals) => ({ point, ...(group && { group }), ...(decimals && { decimals }) })),
    ),
  );
  return readable.flatMap((from) =>
    styles.map((style): Format => {
      const format = { ...(from !== '.' && { from }), ...style };
      const fields = Object.entries(format).map(
        ([name, value]) => `${name}: ${typeof value === 'string' ? quoted(value) : value}`,
      );
      return {
        texts: values.map((value) => reformatNumber(value, format)),
        code: (access) => `reformatNumber(${access}, { ${fields.join(', ')} })`,
        helper: numberHelper,
        meaning: 'number',
      };
    }),
  );
}
