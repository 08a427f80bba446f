import { hmac } from 'system/credentials';
import { call } from './call.js';

/** @type {import('stepwright').Exec<'portal' | 'id'>} */
export const exec = async ({ portal, id }) => {
  const [time, body] = [String(Date.now()), JSON.stringify({ id })];
  const signature = hmac({ key: '##SIGNING_KEY##', data: `${time}.${body}` });
  const headers = { 'content-type': 'application/json', 'x-time': time, 'x-signature': `sha256=${signature}` };
  return { details: await call({ url: `${portal}/api/v2/claims/look-up`, method: 'POST', headers, body }) };
};
