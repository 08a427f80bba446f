// Derives a run's id from the Idempotency-Key of the request that starts it.
import { InputError } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { limits } from '../core/limits.ts';
import { isLimited } from '../runs/access/permissions.ts';
import { claimOf, idFrom } from '../storage/claims.ts';
import { digest } from '../storage/table.ts';
import { isOutOfReach } from './other-runs.ts';
import type { Call } from './route.ts';

/** The fingerprint ignores key order and white space in the body. */
export async function idempotencyOf(
  call: Call,
  { workflow, profile }: { workflow: string; profile: string | undefined },
  fields: object,
): Promise<{ id?: string; fingerprint?: string }> {
  const { request, caller, service } = call;
  const key = request.headers.get('idempotency-key');
  if (key === null) return {};
  if (key === '' || key.length > limits.idempotencyKeyLength)
    throw new InputError(`An Idempotency-Key has 1 to ${limits.idempotencyKeyLength} characters.`, {
      field: 'Idempotency-Key',
    });
  const fingerprint = digest(key + JSON.stringify([workflow, fields], sortKeys));

  // A conflict would tell a limited key of another run, so its ids are apart from those of other workflows and profiles.
  const common = idFrom('Idempotency-Key', key);
  const scoped = idFrom('Idempotency-Key', key, workflow, profile ?? '');
  const ofThisKey = idFrom('Idempotency-Key', key, workflow, profile ?? '', caller.id ?? '');
  // A request that is repeated with another API key, as when keys are rotated, must not start a second run.
  for (const id of [common, scoped]) {
    const claim = await claimOf(service.stores.storage, id).get('claim');
    if (claim?.fingerprint === fingerprint && !(await isOutOfReach(call, id))) return { id, fingerprint };
  }
  if (!isLimited(caller)) return { id: common, fingerprint };
  const isShared = !(caller.profiles && profile === undefined) && !(await isOutOfReach(call, scoped));
  return { id: isShared ? scoped : ofThisKey, fingerprint };
}

function sortKeys(_key: string, value: unknown): unknown {
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}
