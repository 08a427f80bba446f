import { z } from 'zod';
import { InputError } from '../../shared/core/errors.ts';
import { limits } from '../../shared/core/limits.ts';
import { safeParse } from '../../shared/core/safe-parse.ts';
import { decodeText, suggest } from '../../shared/core/text.ts';
import { BrowserStates } from '../../shared/credentials/browser-states.ts';
import { readCredential, readKey } from '../../shared/credentials/credential.ts';
import { checkProfileName, listCredentials, removeCredential } from '../../shared/credentials/manage.ts';
import type { Profiles } from '../../shared/credentials/profiles.ts';
import { details } from '../../shared/runs/access/audit.ts';
import type { Runtime } from '../../shared/runs/runtime.ts';
import { readJson } from '../../shared/workflow/schemas/coerce.ts';
import { CommandAudit } from '../audit.ts';
import { openRuntime, type RuntimeFlags } from '../open-runtime.ts';
import { readSecret } from '../prompt.ts';
import { readBounded } from '../read-document.ts';
import { log, print, printJson, table, warn } from '../terminal.ts';

export async function set(
  name: string,
  rawKey: string,
  { json, totp, plain, origin, stack }: RuntimeFlags & { totp?: boolean; plain?: boolean; origin?: string[] },
): Promise<number> {
  checkProfileName(name);
  const key = readKey(rawKey);
  using runtime = await openRuntime({ stack });
  const value = await readSecret(`Value of ${key}: `);
  const credential = readCredential({ value, totp, plain, origins: origin });

  const old = (await runtime.profiles.get(name))?.[key];
  await audited(runtime, name, details.setCredential(key), () => runtime.profiles.set(name, key, credential));
  if (old?.origins?.length && !origin)
    warn(`${key} was bound to ${old.origins.join(', ')}, and is now bound to no origin.`);
  log(`Stored ${key} in the profile ${name}. Scripts use it as ##${key}##.`);
  if (json) printJson({ profile: name, key });
  return 0;
}

export async function list(only: string | undefined, { json, stack }: RuntimeFlags): Promise<number> {
  using runtime = await openRuntime({ stack });
  if (only !== undefined) await checkExists(runtime.profiles, only);
  const entries = [];
  for (const profile of only === undefined ? await runtime.profiles.names() : [only])
    for (const credential of await listCredentials(runtime.profiles, profile)) entries.push({ profile, ...credential });
  const rows = entries.map(({ profile, key, totp, plain, origins }) => [
    profile,
    key,
    totp ? 'totp' : plain ? 'plain' : 'secret',
    origins.join(' '),
  ]);
  if (json) printJson(entries);
  else if (rows.length === 0) log('There are no profiles. Make one with "profile set NAME KEY".');
  else print(table([['PROFILE', 'KEY', 'KIND', 'ORIGINS'], ...rows]));
  return 0;
}

export async function remove(name: string, rawKey: string | undefined, { json, stack }: RuntimeFlags): Promise<number> {
  using runtime = await openRuntime({ stack });
  const key = rawKey === undefined ? undefined : readKey(rawKey);
  // Removing a whole profile does not decrypt it, so it works even if the encryption key was lost.
  await checkExists(runtime.profiles, name);
  await audited(runtime, name, details.removeCredential(key), async () => {
    if (key) return removeCredential(runtime.profiles, name, key);
    await new BrowserStates(runtime.stores.storage, await runtime.cipher()).clear(name);
    await runtime.profiles.remove(name);
  });
  log(key ? `Removed ${key} from the profile ${name}.` : `Removed the profile ${name}.`);
  if (json) printJson({ profile: name, key: key ?? null, deleted: true });
  return 0;
}

async function audited(
  { stores }: Runtime,
  profile: string,
  detail: string,
  work: () => Promise<unknown>,
): Promise<void> {
  await new CommandAudit(stores.storage).record({ action: 'credentials', detail, profile }, work);
}

async function checkExists(profiles: Profiles, name: string): Promise<void> {
  if (await profiles.has(name)) return;
  const others = (await profiles.names()).filter((other) => other !== name);
  throw new InputError(`There is no profile "${name}". ${suggest(name, others)}`);
}

const stateFormat = z.object({
  cookies: z.array(
    z.looseObject({
      name: z.string(),
      value: z.string(),
      domain: z.string().min(1),
      path: z.string().default('/'),
      expires: z.number().default(-1),
      httpOnly: z.boolean().default(false),
      secure: z.boolean().default(false),
      sameSite: z.enum(['Strict', 'Lax', 'None']).default('Lax'),
    }),
  ),
  origins: z
    .array(
      z.looseObject({
        origin: z.url(),
        localStorage: z.array(z.object({ name: z.string(), value: z.string() })).default([]),
      }),
    )
    .default([]),
});

export async function importState(name: string, file: string, flags: RuntimeFlags): Promise<number> {
  // The error from JSON.parse would quote the file, which holds sign-in cookies.
  const { data: state, error } = safeParse(
    stateFormat,
    readJson(decodeText(readBounded('state', file, limits.browserStateBytes), file)),
  );
  if (!state) {
    const at = error.issues[0]?.path.join('.');
    throw new InputError(
      `${file} is not a storageState file${at ? `, at ${at}` : ''}. Save one with "playwright open --save-storage".`,
    );
  }
  using runtime = await openRuntime(flags);
  await checkExists(runtime.profiles, name);
  const states = new BrowserStates(runtime.stores.storage, await runtime.cipher());
  await audited(runtime, name, 'Imported cookies and storage', () => states.set(name, state));
  log(
    `The profile ${name} now has ${state.cookies.length} cookies, and the storage of ${state.origins.length} origins.`,
  );
  if (flags.json) printJson({ profile: name, cookies: state.cookies.length, origins: state.origins.length });
  return 0;
}

export async function clearState(name: string, flags: RuntimeFlags): Promise<number> {
  using runtime = await openRuntime(flags);
  await checkExists(runtime.profiles, name);
  const states = new BrowserStates(runtime.stores.storage, await runtime.cipher());
  await audited(runtime, name, 'Cleared the cookies and storage', () => states.clear(name));
  log(`The profile ${name} keeps no cookies or storage now.`);
  if (flags.json) printJson({ profile: name, cleared: true });
  return 0;
}
