// Decides how a column writes its dates or numbers, where one cell alone can be read in two ways.
import { InputError } from '../core/errors.ts';
import { parseDate, type DateOrder } from './dates.ts';
import { parseNumber, type DecimalMark } from './numbers.ts';

export interface Convention<Choice extends string, Value> {
  setting: string;
  choices: [Choice, Choice];
  parse(text: string, choice: Choice): Value | undefined;
}

export const dateOrders: Convention<DateOrder, string> = {
  setting: 'dateOrder',
  choices: ['dmy', 'mdy'],
  parse: parseDate,
};

export const decimalMarks: Convention<DecimalMark, number> = {
  setting: 'decimal',
  choices: ['.', ','],
  parse: parseNumber,
};

export interface TextCell {
  /** Such as `line 4`. */
  place: string;
  text: string;
}

/** Returns the choice that the column's cells show, or undefined if each cell can be read in only one way. */
export function settle<Choice extends string, Value>(
  convention: Convention<Choice, Value>,
  cells: Iterable<TextCell>,
  column: string,
): Choice | undefined {
  const [first, second] = convention.choices;
  let onlyFirst, onlySecond, either: TextCell | undefined;
  for (const cell of cells) {
    const asFirst = convention.parse(cell.text, first);
    const asSecond = convention.parse(cell.text, second);
    if (asFirst === asSecond) continue;
    if (asSecond === undefined) onlyFirst ??= cell;
    else if (asFirst === undefined) onlySecond ??= cell;
    else either ??= cell;
  }
  if (!either) return undefined;
  if (onlyFirst && !onlySecond) return first;
  if (onlySecond && !onlyFirst) return second;

  const { text } = either;
  const named = (cell: TextCell): string => `"${cell.text}" (${cell.place})`;
  const cause =
    onlyFirst && onlySecond
      ? `the column has both ${named(onlyFirst)} and ${named(onlySecond)}`
      : 'no other cell of the column settles it';
  const remedies = convention.choices.map((choice) => `"${choice}" for ${String(convention.parse(text, choice))}`);
  throw new InputError(
    `${column}: ${named(either)} can be read in two ways, and ${cause}. Set \`${convention.setting}\` to ${remedies.join(', or to ')}.`,
  );
}
