import { expect, test } from 'vitest';
import { Values } from '../../shared/authoring/values.ts';

/** Learns from pairs of an input and what was typed for it, and returns the function that a script would have. */
function learn(pairs, what = 'the field', use = 'typed') {
  const samples = pairs.map(([value, text]) => ({ text, recording: { data: { value } } }));
  const values = new Values(
    samples.map(({ recording }) => recording),
    '',
  );
  const code = values.codeFor(samples, use, what);
  return (value) => new Function('args', `${[...values.helpers].join('\n')}\nreturn ${code};`)({ value });
}

test.each([
  ['2026-01-31', '01/31/2026', '2026-02-03', '02/03/2026', '2027-04-05', '04/05/2027'],
  ['2026-01-31', '31.1.26', '2026-02-03', '3.2.26', '2027-04-05', '5.4.27'],
  ['31.01.2026', '2026-01-31', '3.2.2026', '2026-02-03', '05.04.2027', '2027-04-05'],
  [
    '2026-01-31T23:00:00Z',
    'Due January 31, 2026',
    '2026-02-03',
    'Due February 3, 2026',
    '2027-04-05',
    'Due April 5, 2027',
  ],
  ['2026-01-31', '31. Januar 2026', '2026-02-03', '3. Februar 2026', '2027-03-05', '5. März 2027'],
  ['20260131', '31-JAN-2026', '20260203', '03-FEB-2026', '20270405', '05-APR-2027'],
  ['2026-01-31', 'January', '2026-02-03', 'February', '2027-04-05', 'April'],
  ['2026-01-31', '2026', '2026-02-03', '2026', '2027-04-05', '2027'],
  [1234.5, '1.234,50', 7, '7,00', -1234567.25, '-1.234.567,25'],
  [5, '5,00', 7, '7,00', 7.5, '7,50'],
  [1234.5, '$1,234.50', 7, '$7.00', 20000, '$20,000.00'],
  ['1.234,5', '1234.50', '7,25', '7.25', '12.000', '12000.00'],
  ['$1,234.50', '1234.5', '$7.25', '7.25', '$3.00', '3'],
])('having seen %j typed as %j and %j as %j, a script types %j as %j', (a, typedA, b, typedB, next, typed) => {
  const reformat = learn([
    [a, typedA],
    [b, typedB],
  ]);
  expect(reformat(next)).toBe(typed);
  expect(() => reformat('2026-02-30')).toThrow(/is not a (date|number)/);
});

test('a date in an address is escaped, and runs that do not tell the day from the month give no script', () => {
  expect(learn([['2026-01-31', '/?on=01%2F31%2F2026']], 'navigate', 'address')('2027-04-05')).toBe(
    '/?on=04%2F05%2F2027',
  );
  expect(() => learn([['2026-03-03', '03/03/2026']])).toThrow('whose day is over 12');
});

test('a day that never varied is taken from a date only for a field of that name', () => {
  const pairs = [
    ['2026-02-01', '1'],
    ['2026-03-01', '1'],
  ];
  expect([learn(pairs, 'Quantity')('2026-04-09'), learn(pairs, 'Day')('2026-04-09')]).toEqual(['1', '9']);
});
