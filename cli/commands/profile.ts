import { InputError } from '../../shared/core/errors.ts';
import { suggest } from '../../shared/core/text.ts';
import { BrowserStates } from '../../shared/credentials/browser-states.ts';
import { readCredential, readKey } from '../../shared/credentials/credential.ts';
import type { Profiles } from '../../shared/credentials/profiles.ts';
import { profileName } from '../../shared/workflow/parse/format.ts';
import { openRuntime, type RuntimeFlags } from '../open-runtime.ts';
import { readSecret } from '../secret-input.ts';
import { print, printJson, table, tell } from '../terminal.ts';

export async function set(
  name: string,
  writtenKey: string,
  { json, totp, plain, origin, stack }: RuntimeFlags & { totp?: boolean; plain?: boolean; origin?: string[] },
): Promise<number> {
  const [problem] = profileName.safeParse(name).error?.issues ?? [];
  if (problem) throw new InputError(`A profile's name ${problem.message}, and "${name}" is not.`);
  const key = readKey(writtenKey);
  using driver = await openRuntime({ stack });
  const value = await readSecret(`Value of ${key}: `);
  const credential = readCredential({ value, totp, plain, origins: origin });

  const old = (await driver.profiles.get(name))?.[key];
  await driver.profiles.set(name, key, credential);
  if (old?.origins?.length && !origin)
    tell(`${key} was bound to ${old.origins.join(', ')}, and is now bound to no origin.`, 'yellow');
  tell(`Stored ${key} in the profile ${name}. Scripts use it as ##${key}##.`);
  if (json) printJson({ profile: name, key });
  return 0;
}

export async function list(only: string | undefined, { json, stack }: RuntimeFlags): Promise<number> {
  using driver = await openRuntime({ stack });
  if (only !== undefined) await checkExists(driver.profiles, only);
  const entries = [];
  for (const profile of only === undefined ? await driver.profiles.names() : [only]) {
    for (const [key, { totp = false, plain = false, origins = [] }] of Object.entries(
      (await driver.profiles.get(profile)) ?? {},
    )) {
      entries.push({ profile, key, totp, plain, origins });
    }
  }
  const rows = entries.map(({ profile, key, totp, plain, origins }) => [
    profile,
    key,
    totp ? 'totp' : plain ? 'plain' : 'secret',
    origins.join(' '),
  ]);
  if (json) printJson(entries);
  else if (rows.length === 0) tell('There are no profiles. Make one with "profile set NAME KEY".');
  else print(table([['PROFILE', 'KEY', 'KIND', 'ORIGINS'], ...rows]));
  return 0;
}

export async function remove(
  name: string,
  writtenKey: string | undefined,
  { json, stack }: RuntimeFlags,
): Promise<number> {
  using driver = await openRuntime({ stack });
  const key = writtenKey === undefined ? undefined : readKey(writtenKey);
  // A whole profile is removed unread, so that one whose key was lost can be removed too.
  await checkExists(driver.profiles, name);
  const keys = key ? Object.keys((await driver.profiles.get(name)) ?? {}) : [];
  if (key && !keys.includes(key)) throw new InputError(`The profile "${name}" has no ${key}. ${suggest(key, keys)}`);
  if (!key) await new BrowserStates(driver.stores.storage, await driver.cipher()).clear(name);
  await driver.profiles.remove(name, key);
  tell(key ? `Removed ${key} from the profile ${name}.` : `Removed the profile ${name}.`);
  if (json) printJson({ profile: name, key: key ?? null, deleted: true });
  return 0;
}

export async function checkExists(profiles: Profiles, name: string): Promise<void> {
  if (await profiles.has(name)) return;
  const others = (await profiles.names()).filter((other) => other !== name);
  throw new InputError(`There is no profile "${name}". ${suggest(name, others)}`);
}
