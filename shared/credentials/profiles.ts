import { InputError } from '../core/errors.ts';
import type { Records } from '../storage/ports.ts';
import { Table } from '../storage/table.ts';
import type { Cipher, Sealed } from '../core/cipher.ts';
import { readCredential, readKey, type Credential, type Credentials } from './credential.ts';

/** A run can use any profile in `profiles`, but none in `operator`. */
export type ProfileOwner = 'profiles' | 'operator';

/** The operator's profile that holds the API keys of the model providers. */
export const modelKeys = 'models';

export interface Profiles {
  /** On AWS this list can be up to five minutes out of date. `has` is always current. */
  names(): Promise<string[]>;
  has(name: string): Promise<boolean>;
  get(name: string): Promise<Credentials | undefined>;
  set(name: string, key: string, credential: Credential): Promise<void>;
  /** Removes one credential or, with no key, the whole profile. */
  remove(name: string, key?: string): Promise<void>;
}

/** Stores profiles as records, with one encrypted item for each credential. */
export class EncryptedProfiles implements Profiles {
  readonly #table: Table<{ credential: Sealed<Credential> }>;
  readonly #cipher: Cipher;

  constructor(records: Records, cipher: Cipher, owner: ProfileOwner = 'profiles') {
    this.#table = new Table(records, owner);
    this.#cipher = cipher;
  }

  async names(): Promise<string[]> {
    const rows = await this.#table.query();
    return [...new Set(rows.map(({ sort }) => sort.slice(0, sort.indexOf('/'))))];
  }

  async has(name: string): Promise<boolean> {
    return (await this.names()).includes(name);
  }

  async get(name: string): Promise<Credentials | undefined> {
    const rows = await this.#table.query({ prefix: `${name}/` });
    const entries = rows.map(({ sort, item }) => {
      return [sort.slice(name.length + 1), this.#cipher.open(item.credential, `the credential ${sort}`)] as const;
    });
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  }

  async set(name: string, key: string, credential: Credential): Promise<void> {
    const sort = `${name}/${key}`;
    await this.#table.put(sort, { credential: this.#cipher.seal(credential, `the credential ${sort}`) });
  }

  remove(name: string, key?: string): Promise<void> {
    return key ? this.#table.delete(`${name}/${key}`) : this.#table.clear(`${name}/`);
  }
}

const variablePrefix = 'STEPWRIGHT_CREDENTIAL_';

/** Applies the STEPWRIGHT_CREDENTIAL_ variables. Each replaces a credential's value, and keeps its origins. */
export function withEnvironment(profile: Credentials, environment: NodeJS.ProcessEnv): Credentials {
  const credentials = { ...profile };
  for (const [name, value] of Object.entries(environment)) {
    if (!name.startsWith(variablePrefix) || !value) continue;
    try {
      const key = readKey(name.slice(variablePrefix.length));
      const totp = profile[key]?.totp ?? value.startsWith('otpauth:');
      credentials[key] = readCredential({ ...profile[key], value, totp });
    } catch (cause) {
      throw new InputError(`${name}: ${(cause as Error).message}`, { cause });
    }
  }
  return credentials;
}
