import Http from 'system/http';

/**
 * Returns the response's JSON. A thrown error tells the node's `retry` whether to try again, and when.
 * @param {import('system/http').Spec} spec
 */
export async function call(spec) {
  const { status, headers, body } = await Http.send(spec);
  if (status === 200) return JSON.parse(body);
  const advice = { retry: status === 429 || status >= 500, retryAfter: headers['retry-after'] };
  throw Object.assign(new Error(`The API answered ${status}: ${body}`), advice);
}
