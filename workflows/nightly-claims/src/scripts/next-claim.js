import { recordedResult, rows } from './rows.js';

/** Sets `dictionary.claim` to the first row that has never been submitted, or to null. */
export function exec() {
  dictionary.claim = rows().find((row) => !(row.result ??= recordedResult(row))) ?? null;
  /** @param {string} status */
  const count = (status) => rows().filter(({ result }) => result?.status === status).length;
  return { counts: { filed: count('filed'), rejected: count('rejected'), unknown: count('unknown') } };
}
