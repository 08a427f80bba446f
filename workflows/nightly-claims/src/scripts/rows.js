import Once from 'system/once';

/**
 * @typedef {{ status: 'filed' | 'rejected' | 'unknown' | 'not sent', reference?: string, reason?: string, screenshot?: string, run?: string }} Result
 * @typedef {{ id: string, member: string, date: string, amount: string, result?: Result }} Row
 */

/** @returns {Row[]} */
export const rows = () => dictionary.rows ?? [];

/**
 * Returns the result of submitting a row, in this run or an earlier one.
 * @param {Row} row
 * @returns {Result | undefined}
 */
export function recordedResult({ id }) {
  const entry = Once.find(`claim-${id}`);
  if (!entry) return undefined;
  const unknown = { status: 'unknown', reason: 'Its submit was cut off. Look for it on the portal.' };
  return { ...(entry.state === 'done' ? entry.result : unknown), run: entry.runId };
}
