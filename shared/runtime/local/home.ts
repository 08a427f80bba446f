// The engine's services on this machine, over the data in STEPWRIGHT_HOME.
import fs from 'node:fs';
import path from 'node:path';
import { checkedModel, checkedModelUrl, keyNameOf, storedKey } from '../../agent/model.ts';
import type { BrowserSettings } from '../../browser/providers/launch.ts';
import { addressesIn } from '../../browser/providers/remote/names.ts';
import { cacheFolder } from '../../core/cache-folder.ts';
import { Cipher } from '../../core/cipher.ts';
import { systemClock } from '../../core/clock.ts';
import { asError, InputError } from '../../core/errors.ts';
import type { Credentials } from '../../credentials/credential.ts';
import { EncryptedProfiles, withEnvironment, type Profiles } from '../../credentials/profiles.ts';
import { defaultLeaseTimings, type Services } from '../../engine/state/services.ts';
import { NetworkPolicy } from '../../network/policy.ts';
import { FolderBlobs } from '../../storage/local/folder-blobs.ts';
import { readKeyFile } from '../../storage/local/key-file.ts';
import { SqliteRecords } from '../../storage/local/sqlite-records.ts';
import { deliverLocally } from './delivery.ts';
import { localProcesses } from './processes.ts';

export interface Home extends Services, Disposable {
  folder: string;
  profiles: Profiles;
  operator: Profiles;
}

export async function openHome(environment = process.env, clock = systemClock): Promise<Home> {
  const setting = (name: string): string | undefined => (environment[name] === '' ? undefined : environment[name]);
  const folder = path.resolve(setting('STEPWRIGHT_HOME') ?? '.stepwright');
  const model = checkedModel('STEPWRIGHT_MODEL', setting('STEPWRIGHT_MODEL'));
  const modelUrl = checkedModelUrl('STEPWRIGHT_MODEL_URL', setting('STEPWRIGHT_MODEL_URL'));
  const records = await openRecords(folder);
  const cipher = new Cipher(readKeyFile(setting('STEPWRIGHT_KEY_FILE') ?? path.join(folder, 'key')));
  const profiles = new EncryptedProfiles(records, cipher);
  const operator = new EncryptedProfiles(records, cipher, 'operator');
  return {
    folder,
    profiles,
    operator,
    model: {
      name: model,
      urls: { 'openai-compatible': modelUrl },
      place: 'machine',
      keyOf: async (provider) => setting(keyNameOf(provider)) ?? storedKey(operator, provider),
    },
    storage: { records, blobs: new FolderBlobs(path.join(folder, 'blobs')), clock },
    cipher,
    credentialsOf: (profile, which) => credentialsOf(profiles, profile, which ? {} : environment),
    deliver: deliverLocally,
    readCipher: async () => cipher,
    processes: localProcesses,
    leaseTimings: { ...defaultLeaseTimings, refreshMs: 100 },
    live: { frameMs: 30, inputMs: 15 },
    policy: new NetworkPolicy([]),
    browser: browserSettings(setting),
    browserAddresses: addressesIn(environment),
    [Symbol.dispose]: () => records[Symbol.dispose](),
  };
}

/** Returns a policy that allows the hosts from the flag and from STEPWRIGHT_ALLOW_HOSTS. */
export function operatorPolicy(allowHosts: string[]): NetworkPolicy {
  const fromEnvironment = process.env.STEPWRIGHT_ALLOW_HOSTS?.split(/[\s,]+/).filter(Boolean) ?? [];
  return new NetworkPolicy([...allowHosts, ...fromEnvironment]);
}

async function openRecords(folder: string): Promise<SqliteRecords> {
  try {
    const isNew = fs.mkdirSync(folder, { recursive: true, mode: 0o700 }) !== undefined;
    if (isNew) fs.writeFileSync(path.join(folder, '.gitignore'), '*\n');
    return await SqliteRecords.open(path.join(folder, 'records.db'));
  } catch (cause) {
    const remedy = 'Set STEPWRIGHT_HOME to a folder that you can write to.';
    throw new InputError(`Cannot use the data folder ${folder}: ${asError(cause).message}. ${remedy}`, { cause });
  }
}

async function credentialsOf(
  profiles: Profiles,
  name: string | undefined,
  environment: NodeJS.ProcessEnv,
): Promise<Credentials> {
  const stored = name === undefined ? {} : await profiles.get(name);
  const credentials = withEnvironment(stored ?? {}, environment);
  if (stored ?? Object.keys(credentials).length > 0) return credentials;
  throw new InputError(
    `There is no profile "${name}". Make it with "profile set ${name} KEY", or set STEPWRIGHT_CREDENTIAL_<KEY>.`,
  );
}

function browserSettings(setting: (name: string) => string | undefined): BrowserSettings {
  return {
    cache: cacheFolder({ XDG_CACHE_HOME: setting('XDG_CACHE_HOME') }),
    executable: setting('STEPWRIGHT_CHROMIUM'),
    fonts: setting('STEPWRIGHT_FONTS'),
  };
}
