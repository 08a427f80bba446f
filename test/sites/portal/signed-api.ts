// Two APIs. Each echoes the proof that it was sent, as careless ones do, and throttles its first two calls.
import { createHmac } from 'node:crypto';

export const signingKey = 'sign "here" \\ 5f1c';

export function signedApi(account) {
  const calls = [];
  function answer({ path, headers, body }) {
    const isAClaim = path === '/api/v2/claims/look-up';
    const proof = isAClaim ? headers['x-signature'] : headers.authorization;
    const wanted = isAClaim
      ? `sha256=${createHmac('sha256', signingKey).update(`${headers['x-time']}.${body}`).digest('hex')}`
      : `Basic ${Buffer.from(`${account.username}:${account.password}`).toString('base64')}`;
    const status = proof !== wanted ? 401 : calls.filter((call) => call.path === path).length < 2 ? 429 : 200;
    calls.push({ path, status, proof, time: Date.now() });
    const found = isAClaim ? { member: '004217', codes: ['99213'], notes: 'Routine visit.' } : { plan: 'Gold' };
    return {
      status,
      body: JSON.stringify(status === 200 ? { ...found, proof } : { proof }),
      headers: { 'retry-after': '1' },
    };
  }
  return { calls, answer };
}
