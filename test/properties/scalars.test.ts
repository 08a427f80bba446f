import fc from 'fast-check';
import { expect, test } from 'vitest';
import { coerce, readNumber } from '../../shared/workflow/schemas/coerce.ts';
import { SourceDocument } from '../../shared/workflow/parse/document.ts';
import { formatDuration, parseDuration, waitMsOf } from '../../shared/core/duration.ts';
import { json, nested, oneOf, textOf } from './arbitraries.ts';
import { attempt, check } from './check.ts';

const numeral = textOf([...'0019.e-+x_', '000', '9007199254740993'], 5);

/** Returns a decimal numeral's exact value, as a multiple of 1e-2000. */
function exactly(text) {
  const [, whole, fraction = '', exponent = 0] = /^(-?\d*)(?:\.(\d+))?(?:e(.+))?$/.exec(text);
  const digits = BigInt(whole + fraction);
  return digits && digits * 10n ** BigInt(2000 + Number(exponent) - fraction.length);
}

test('a duration is exact to the millisecond, and reads back as it is shown', () => {
  const units = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
  check(600, fc.nat(99_999), oneOf('ms s m h d'), (thousandths, unit) => {
    const ms = Math.ceil((thousandths * units[unit]) / 1000);
    expect(parseDuration(`${thousandths / 1000}${unit}`)).toBe(ms);
    expect(parseDuration(thousandths / 1000)).toBe(thousandths);
    expect(parseDuration(formatDuration(ms))).toBe(ms);
  });
});

test('any value is either a wait time within the limit or is rejected', () => {
  check(300, fc.oneof(json, fc.double(), textOf([...'19.- dhms', '9'.repeat(400)], 4)), (duration) => {
    const { value, refusal } = attempt(() => waitMsOf(duration));
    if (refusal) expect(refusal).toMatch('Give seconds');
    else expect(Number.isInteger(value) && value >= 0 && value <= 90 * 86_400_000).toBe(true);
  });
});

test('text becomes a number only where no digit is lost', () => {
  check(1000, numeral, (text) => {
    const value = coerce(text, { type: 'number' });
    if (typeof value === 'string') expect(value).toBe(text);
    else expect(exactly(String(value))).toBe(exactly(text));
    if (/^0\d|^\+/.test(text)) expect(value).toBe(text);
  });
});

test('a list survives conversion to text and back', () => {
  check(200, json, (item) => {
    expect(coerce(coerce([item], { type: 'string' }), { type: 'array' })).toEqual([item]);
  });
});

test('a YAML scalar stays as written if the schema asks for text, and otherwise loses no digit', () => {
  const schema = { properties: { text: { type: 'string' } } };
  check(300, fc.oneof(numeral, oneOf('true False .inf .nan 0o17 1.50')), (written) => {
    fc.pre(written !== '' && written !== '-');
    const { text, any } = new SourceDocument('a.yaml', Buffer.from(`text: ${written}\nany: ${written}`), schema).value;
    expect(text).toBe(written);
    if (typeof any === 'number') expect(exactly(String(any))).toBe(exactly(written));
  });
});

test('text that is too long for a number, or too deep for data, stays text', () => {
  expect(readNumber(`0.1${'0'.repeat(1e6)}1`)).toBeUndefined();
  expect(parseDuration('9'.repeat(400))).toBeNaN();
  expect(coerce(nested(100), { type: 'array' })).toBeInstanceOf(Array);
  expect(coerce(nested(101), { type: 'array' })).toBe(nested(101));
});
