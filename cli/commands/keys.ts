import { z } from 'zod';
import type { Role } from '../../shared/contract/access.ts';
import { parseDuration } from '../../shared/core/duration.ts';
import { InputError } from '../../shared/core/errors.ts';
import { limits } from '../../shared/core/limits.ts';
import { checkProfileName } from '../../shared/credentials/manage.ts';
import type { Runtime } from '../../shared/runs/runtime.ts';
import type { Service } from '../../shared/runs/service.ts';
import { ApiKeys, hasExpired, type Grant } from '../../shared/storage/api-keys.ts';
import { workflowNameOf } from '../../shared/workflow/bundle/folder.ts';
import { CommandAudit } from '../audit.ts';
import { openRuntime, type RuntimeFlags } from '../open-runtime.ts';
import { log, print, printJson, table, wantsJson, warn } from '../terminal.ts';

interface CreateFlags extends RuntimeFlags {
  role: Role;
  workflow?: string[];
  profile?: string[];
  expires?: string;
}

export async function create(name: string, flags: CreateFlags): Promise<number> {
  if (name.length > 100) throw new InputError("A key's name has at most 100 characters. Shorten it.");
  flags.profile?.forEach(checkProfileName);
  const grant: Grant = {
    role: flags.role,
    workflows: namesOf('--workflow', flags.workflow, workflowNameOf),
    profiles: namesOf('--profile', flags.profile),
    expiresAt: flags.expires === undefined ? null : expiryOf(flags.expires),
  };
  using runtime = await openRuntime(flags);
  await warnOfUnknownNames(runtime, grant);
  const { storage } = runtime.stores;
  const detailOf = (id = ''): string => `Made the key ${labelOf({ id, name })}: ${describeGrant(grant)}`;
  const made = await new CommandAudit(storage).record({ action: 'key', detail: detailOf() }, async (amend) => {
    const key = await new ApiKeys(storage).create(name, grant);
    amend({ detail: detailOf(key.id) });
    return key;
  });
  log(`Made the key ${made.id}: ${describeGrant(grant)}. It is not shown again.`);
  if (flags.json) printJson(made);
  else print(made.key);
  return 0;
}

export async function list(flags: RuntimeFlags): Promise<number> {
  using runtime = await openRuntime(flags);
  const keys = await new ApiKeys(runtime.stores.storage).list();
  const rows = keys.map((key) => [
    ...[key.id, key.name, key.createdAt, key.role],
    ...[key.workflows, key.profiles].map((names) => names?.join(', ') ?? 'all'),
    hasExpired(key, Date.now()) ? `${key.expiresAt} (expired)` : (key.expiresAt ?? 'never'),
  ]);
  if (wantsJson(flags)) printJson(keys);
  else if (keys.length === 0) log('There are no keys. Make one with "key create".');
  else print(table([['ID', 'NAME', 'CREATED', 'ROLE', 'WORKFLOWS', 'PROFILES', 'EXPIRES'], ...rows]));
  return 0;
}

export async function revoke(id: string, flags: RuntimeFlags): Promise<number> {
  using runtime = await openRuntime(flags);
  const { storage } = runtime.stores;
  const keys = new ApiKeys(storage);
  const key = (await keys.list()).find((each) => each.id === id);
  // The message leaves out the id, in case the user passed the secret key by mistake.
  if (!key) throw new InputError('No key has that id. "key list" shows the ids.');
  const detail = `Revoked the key ${labelOf(key)}`;
  await new CommandAudit(storage).record({ action: 'key', detail }, () => keys.revoke(id));
  log(`Revoked the key ${id}.`);
  if (flags.json) printJson({ id, revoked: true });
  return 0;
}

function namesOf(flag: string, given: string[] | undefined, nameOf = (text: string) => text): string[] | null {
  if (!given) return null;
  // An unset shell variable must not stand for the current folder.
  if (given.some((text) => text.trim() === '')) throw new InputError(`${flag} is empty. Give a name, or leave it out.`);
  if (given.length > limits.namesPerKey)
    throw new InputError(`A key takes ${flag} at most ${limits.namesPerKey} times. Make several keys.`);
  return [...new Set(given.map(nameOf))];
}

const dateOrTime = z.union([
  z.iso.date(),
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
]);

function expiryOf(text: string): string {
  // A bare number could mean days as well as seconds.
  const fromNow = /[a-z]$/.test(text) ? parseDuration(text) : NaN;
  const time = new Date(dateOrTime.safeParse(text).success ? text : Date.now() + fromNow);
  if (!(time.getUTCFullYear() <= 9999))
    throw new InputError(
      `--expires cannot be "${text}". Give a duration such as 12h or 90d, a date such as 2030-06-30, or a time such as 2030-06-30T17:00+02:00.`,
    );
  if (time.getTime() <= Date.now())
    throw new InputError(`--expires is ${time.toISOString()}, which has passed. Give a later time.`);
  return time.toISOString();
}

/** A key may be made before its workflow or its profile. Only a stack knows which workflows there are. */
async function warnOfUnknownNames(runtime: Runtime | Service, { workflows, profiles }: Grant): Promise<void> {
  for (const name of profiles ?? [])
    if (!(await runtime.profiles.has(name))) warn(`warning: There is no profile "${name}" yet.`);
  if (!('workflowNames' in runtime)) return;
  for (const name of workflows ?? [])
    if (!(await runtime.workflowNames()).includes(name)) warn(`warning: The stack has no workflow "${name}" yet.`);
}

function labelOf({ id, name }: { id: string; name: string }): string {
  return [id, name && `(${name})`].filter(Boolean).join(' ');
}

function describeGrant({ role, workflows, profiles, expiresAt }: Grant): string {
  return [
    role,
    workflows && `for ${workflows.join(' and ')}`,
    profiles && `with ${profiles.join(' or ')}`,
    expiresAt && `until ${expiresAt}`,
  ]
    .filter(Boolean)
    .join(', ');
}
