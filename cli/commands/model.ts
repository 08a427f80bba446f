// The commands for model providers' API keys. The keys belong to the operator, and no workflow can read them.
import { keyNameOf, storedKey, type KeyedProvider } from '../../shared/agent/model.ts';
import { InputError } from '../../shared/core/errors.ts';
import { readCredential } from '../../shared/credentials/credential.ts';
import { modelKeys } from '../../shared/credentials/profiles.ts';
import { CommandAudit } from '../audit.ts';
import { openRuntime, type RuntimeFlags } from '../open-runtime.ts';
import { readSecret } from '../prompt.ts';
import { log, printJson } from '../terminal.ts';

export async function setKey(provider: KeyedProvider, flags: RuntimeFlags): Promise<number> {
  using runtime = await openRuntime(flags);
  const value = (await readSecret(`The key for ${provider}: `)).trim();
  await new CommandAudit(runtime.stores.storage).record(
    { action: 'credentials', detail: `Set the key for ${provider}` },
    () => runtime.operator.set(modelKeys, keyNameOf(provider), readCredential({ value })),
  );
  log(`Stored the key for ${provider}.`);
  if (flags.json) printJson({ provider });
  return 0;
}

export async function deleteKey(provider: KeyedProvider, flags: RuntimeFlags): Promise<number> {
  using runtime = await openRuntime(flags);
  if ((await storedKey(runtime.operator, provider)) === undefined)
    throw new InputError(`No key is stored for ${provider}.`);
  await new CommandAudit(runtime.stores.storage).record(
    { action: 'credentials', detail: `Removed the key for ${provider}` },
    () => runtime.operator.remove(modelKeys, keyNameOf(provider)),
  );
  log(`Removed the key for ${provider}.`);
  if (flags.json) printJson({ provider, deleted: true });
  return 0;
}
