import { base64 } from 'system/credentials';
import { call } from './call.js';

/** @type {import('stepwright').Exec<'portal' | 'id'>} */
export const exec = async ({ portal, id }) => {
  const authorization = `Basic ${base64('##USERNAME##:##PASSWORD##')}`;
  return {
    member: await call({ url: `${portal}/api/v2/members/${encodeURIComponent(id)}`, headers: { authorization } }),
  };
};
