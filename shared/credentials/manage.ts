// What the commands and the API do to a profile. Nothing here returns a value.
import type { CredentialSummary } from '../contract/access.ts';
import { InputError, NotFoundError } from '../core/errors.ts';
import { suggest } from '../core/text.ts';
import { profileName } from '../workflow/parse/format.ts';
import type { Profiles } from './profiles.ts';

export function checkProfileName(name: string): void {
  const [problem] = profileName.safeParse(name).error?.issues ?? [];
  if (problem) throw new InputError(`A profile's name ${problem.message}, and "${name}" is not.`);
}

export async function listCredentials(profiles: Profiles, name: string): Promise<CredentialSummary[]> {
  return Object.entries((await profiles.get(name)) ?? {}).map(
    ([key, { totp = false, plain = false, origins = [] }]) => ({
      key,
      totp,
      plain,
      origins,
    }),
  );
}

export async function removeCredential(profiles: Profiles, name: string, key: string): Promise<void> {
  const keys = Object.keys((await profiles.get(name)) ?? {});
  if (!keys.includes(key)) throw new NotFoundError(`The profile "${name}" has no ${key}. ${suggest(key, keys)}`);
  await profiles.remove(name, key);
}
