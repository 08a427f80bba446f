// Callers with other keys than the admin's that `openApi` makes.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'stepwright/client';

export async function callerWith({ url, keys, call }, grant, name = randomUUID()) {
  const { id, key } = await keys.create(name, grant);
  async function callAs(request, body?, headers = {}) {
    const reply = await call(request, body, { authorization: `Bearer ${key}`, ...headers });
    // A walk through every route is faster than the server's limit.
    return reply.status === 429 ? sleep(200).then(() => callAs(request, body, headers)) : reply;
  }
  return { id, name, key, call: callAs, client: new Client({ url, key }), actor: { kind: 'key', name, keyId: id } };
}
