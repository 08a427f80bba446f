import { recordedResult, rows } from './rows.js';

/**
 * If no submit is recorded, nothing was sent, and a later run tries the claim again.
 * @type {import('stepwright').Exec<'error'>}
 */
export const exec = ({ error }) => {
  const { message, screenshot } = JSON.parse(error);
  const row = rows().find(({ result }) => !result);
  if (row)
    row.result = recordedResult(row) ?? {
      status: 'rejected',
      reason: message.split('\n')[0],
      screenshot,
      run: flowContext.rootFlowId,
    };
};
