import type { Json } from '../../core/json.ts';
import { cutText } from '../../core/text.ts';
import type { DescribedRequest } from '../http/fields.ts';
import { isOfLanes, rootPlace } from '../places.ts';
import type { Difference } from '../types.ts';
import { distanceBetween } from './changing.ts';
import type { Outcome, Submission } from './format.ts';
import { isIgnored } from './outcome.ts';
import { combine, matches, mismatchesOf, pairUp, type Mismatch } from './patterns.ts';

const longestValue = 300;

export function compareOutcomes(expected: Outcome, actual: Outcome, ignore: string[]): Difference[] {
  const paths = mismatchesOf(expected.path, actual.path).map((mismatch): Difference => ({
    kind: 'path',
    title: `The path${mismatch.path === rootPlace ? '' : ` of ${mismatch.path}`} differs`,
    lines: linesOf([{ ...mismatch, path: '' }], (nodes) => nodes as string),
  }));
  const inResult = linesOf(mismatchesOf(expected.result, actual.result));
  const result: Difference[] =
    inResult.length > 0 ? [{ kind: 'result', title: 'The result differs', lines: inResult }] : [];
  const counted = ({ submitted }: Outcome): Submission[] => submitted.filter((each) => !isIgnored(ignore, each));
  return [...compareSubmissions(counted(expected), counted(actual)), ...paths, ...result];
}

/** Returns `actual`, with each `<any>` of `expected` that still fits. */
export function keepPatterns(expected: Outcome, actual: Outcome): Outcome {
  const keep = (value: Json, old: Json): Json => (matches(old, value) ? old : value);
  const oldOf = new Map([...pairsOf(expected.submitted, actual.submitted)].map(([old, each]) => [each, old]));
  return {
    path: actual.path,
    result: combine(actual.result, expected.result, keep),
    submitted: actual.submitted.map((each) => combine(each, oldOf.get(each), keep)),
  };
}

export function unrecorded(request: Submission): Difference {
  const title = `${titleOf(request)} has no saved reply`;
  return { kind: 'unrecorded', title, lines: fieldLines('+', request) };
}

/** The order is not compared, because a page sends several at once. */
function pairsOf(expected: Submission[], actual: Submission[]): Map<Submission, Submission> {
  const inPlace = (one: Submission, other: Submission): number =>
    one.place === other.place ? distanceBetween(one, other) : Infinity;
  const pairs = pairUp(expected, actual, inPlace);
  // A request that leaves as an item ends can count as the next item's.
  const paired = new Set(pairs.values());
  const [missing, extra] = [expected.filter((each) => !pairs.has(each)), actual.filter((each) => !paired.has(each))];
  return new Map([...pairs, ...pairUp(missing, extra, distanceBetween)]);
}

function compareSubmissions(expected: Submission[], actual: Submission[]): Difference[] {
  const pairs = pairsOf(expected, actual);
  const paired = new Set(pairs.values());
  const isRepeatOf = (others: Submission[], test: (other: Submission) => number, { place }: Submission): boolean =>
    isOfLanes(place) && others.some((other) => test(other) === 0);
  const changed = expected.flatMap((one): Difference[] => {
    const other = pairs.get(one);
    if (!other && isRepeatOf(actual, (each) => distanceBetween(one, each), one)) return [];
    if (!other) return [{ kind: 'submitted', title: `${titleOf(one)} was not sent`, lines: fieldLines('-', one) }];
    const lines = linesOf(mismatchesOf(one.fields, other.fields));
    return lines.length > 0 ? [{ kind: 'submitted', title: `${titleOf(one)} differs`, lines }] : [];
  });
  const added = actual
    .filter((other) => !paired.has(other) && !isRepeatOf(expected, (each) => distanceBetween(each, other), other))
    .map((other): Difference => ({
      kind: 'submitted',
      title: `${titleOf(other)} is new`,
      lines: fieldLines('+', other),
    }));
  return [...changed, ...added];
}

function titleOf({ method, url, place }: Submission): string {
  return `${method} ${url}${place === rootPlace ? '' : ` (${place})`}`;
}

function fieldLines(sign: string, { fields }: DescribedRequest): string[] {
  return Object.entries(fields).map(
    ([name, value]) => `${sign} ${name}: ${cutText(JSON.stringify(value), longestValue)}`,
  );
}

function linesOf(mismatches: Mismatch[], show: (value: Json) => string = JSON.stringify): string[] {
  return mismatches.flatMap(({ path, expected, actual }) => {
    const [before, after] = [expected, actual].map((value) => (value === undefined ? undefined : show(value)));
    // A long value is shown from shortly before its first difference.
    let same = 0;
    while (before?.[same] !== undefined && before[same] === after?.[same]) same++;
    const from = same > longestValue / 2 ? same - longestValue / 5 : 0;
    const line = (sign: string, text: string | undefined): string[] =>
      text === undefined
        ? []
        : [`${sign} ${path && `${path}: `}${from ? '…' : ''}${cutText(text.slice(from), longestValue)}`];
    return [...line('-', before), ...line('+', after)];
  });
}
