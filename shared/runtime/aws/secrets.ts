// A stack's profiles and its encryption key, in Secrets Manager.
import { randomBytes, randomUUID } from 'node:crypto';
import {
  CreateSecretCommand,
  DeleteSecretCommand,
  GetSecretValueCommand,
  paginateListSecrets,
  PutSecretValueCommand,
  SecretsManagerClient,
  UpdateSecretVersionStageCommand,
} from '@aws-sdk/client-secrets-manager';
import { z } from 'zod';
import { backOff } from '../../core/async.ts';
import { Cipher } from '../../core/cipher.ts';
import { ignoreNamed, InputError, StepwrightError } from '../../core/errors.ts';
import { formatBytes, limits } from '../../core/limits.ts';
import { readCredential, type Credential, type Credentials } from '../../credentials/credential.ts';
import type { ProfileOwner, Profiles } from '../../credentials/profiles.ts';
import { profileName } from '../../workflow/parse/format.ts';
import { connect, type RetryPolicy } from './clients.ts';
import { secretPrefix } from './names.ts';

const writeTries = 20;

interface Secret {
  text: string;
  version: string;
}

// People and rotation functions can edit a secret too.
const profileFormat = z.object({
  format: z.literal(1),
  credentials: z.record(
    z.string(),
    z
      .object({
        value: z.string(),
        totp: z.boolean().optional(),
        plain: z.boolean().optional(),
        origins: z.array(z.string()).optional(),
      })
      .transform(readCredential),
  ),
});

export class StackSecrets implements Profiles {
  readonly #client: SecretsManagerClient;
  readonly #stack: string;
  readonly #profilePrefix: string;

  constructor(retries: RetryPolicy, stack: string, owner: ProfileOwner = 'profiles') {
    this.#client = connect(SecretsManagerClient, retries);
    this.#stack = stack;
    this.#profilePrefix = `${secretPrefix(stack)}${owner}/`;
  }

  /** The key is created on first use and not by CloudFormation, so that it outlives the stack as the data does. */
  async cipher({ mayCreate }: { mayCreate: boolean }): Promise<Cipher> {
    const name = `${secretPrefix(this.#stack)}key`;
    let secret = await this.#read(name);
    if (!secret && mayCreate) await this.#create(name, randomBytes(32).toString('base64'));
    for (let tries = 0; !secret && mayCreate && tries < writeTries; await backOff(tries++)) {
      secret = await this.#read(name);
    }
    const key = Buffer.from(secret?.text ?? '', 'base64');
    if (key.length === 32) return new Cipher(key);
    throw new StepwrightError('KeyError', `The secret ${name} does not hold the stack's key. Restore that secret.`);
  }

  async credentialsOf(name: string | undefined): Promise<Credentials> {
    const credentials = name === undefined ? {} : await this.get(name);
    if (credentials) return credentials;
    const remedy = `Make it with "profile set ${name} KEY --stack ${this.#stack}".`;
    throw new InputError(`The stack ${this.#stack} has no profile "${name}". ${remedy}`);
  }

  async names(): Promise<string[]> {
    const prefix = this.#profilePrefix;
    const names: string[] = [];
    const pages = paginateListSecrets({ client: this.#client }, { Filters: [{ Key: 'name', Values: [prefix] }] });
    for await (const { SecretList = [] } of pages) {
      for (const { Name = '', DeletedDate } of SecretList) {
        if (Name.startsWith(prefix) && !DeletedDate) names.push(Name.slice(prefix.length));
      }
    }
    return names.sort();
  }

  async has(name: string): Promise<boolean> {
    return (await this.#readProfile(name)) !== undefined;
  }

  async get(name: string): Promise<Credentials | undefined> {
    const secret = await this.#readProfile(name);
    return secret && this.#parse(name, secret.text);
  }

  set(name: string, key: string, credential: Credential): Promise<void> {
    return this.#change(name, (credentials) => ({ ...credentials, [key]: credential }));
  }

  async remove(name: string, key?: string): Promise<void> {
    const without = (all: Credentials): Credentials =>
      Object.fromEntries(Object.entries(all).filter(([k]) => k !== key));
    if (key && Object.keys(without((await this.get(name)) ?? {})).length > 0) return this.#change(name, without);
    // With a recovery window, the name could not be used again for a week.
    const command = new DeleteSecretCommand({ SecretId: this.#profilePrefix + name, ForceDeleteWithoutRecovery: true });
    await this.#client.send(command);
  }

  /** If two callers change a profile at once, the second retries on top of what the first wrote. */
  async #change(name: string, change: (credentials: Credentials) => Credentials): Promise<void> {
    const id = this.#profilePrefix + name;
    for (let tries = 0; tries < writeTries; await backOff(tries++)) {
      const old = await this.#read(id);
      const text = JSON.stringify({ format: 1, credentials: change(old ? this.#parse(name, old.text) : {}) });
      if (Buffer.byteLength(text) > limits.deployedProfileBytes) {
        const limit = formatBytes(limits.deployedProfileBytes);
        throw new InputError(`The profile "${name}" would exceed the ${limit} that a secret holds. Split it in two.`);
      }
      if (await (old ? this.#replace(id, old.version, text) : this.#create(id, text))) return;
    }
    const message = `The secret ${id} is being changed, or is scheduled for deletion. Restore it, or try again.`;
    throw new StepwrightError('ProfileError', message);
  }

  async #readProfile(name: string): Promise<Secret | undefined> {
    return profileName.safeParse(name).success ? this.#read(this.#profilePrefix + name) : undefined;
  }

  async #read(SecretId: string): Promise<Secret | undefined> {
    const ignoreMissing = ignoreNamed('ResourceNotFoundException', 'InvalidRequestException');
    const secret = await this.#client
      .send(new GetSecretValueCommand({ SecretId, VersionStage: 'AWSCURRENT' }))
      .catch(ignoreMissing);
    return secret && { text: secret.SecretString ?? '', version: secret.VersionId ?? '' };
  }

  async #create(Name: string, SecretString: string): Promise<boolean> {
    const ignoreExisting = ignoreNamed('ResourceExistsException', 'InvalidRequestException');
    return (
      (await this.#client.send(new CreateSecretCommand({ Name, SecretString })).catch(ignoreExisting)) !== undefined
    );
  }

  /** Moving the label fails unless it is still on the version that was read. */
  async #replace(SecretId: string, oldVersion: string, SecretString: string): Promise<boolean> {
    const version = randomUUID();
    await this.#client.send(
      new PutSecretValueCommand({ SecretId, SecretString, ClientRequestToken: version, VersionStages: ['DRAFT'] }),
    );
    const command = new UpdateSecretVersionStageCommand({
      SecretId,
      VersionStage: 'AWSCURRENT',
      MoveToVersionId: version,
      RemoveFromVersionId: oldVersion,
    });
    return (await this.#client.send(command).catch(ignoreNamed('InvalidParameterException'))) !== undefined;
  }

  #parse(name: string, text: string): Credentials {
    try {
      return profileFormat.parse(JSON.parse(text)).credentials;
    } catch {
      // No cause is kept, because a parser's message quotes the secret.
      const remedy = 'Undo the edit to it, upgrade Stepwright, or delete the profile and set it again.';
      throw new InputError(`The secret ${this.#profilePrefix}${name} cannot be read as a profile. ${remedy}`);
    }
  }
}
