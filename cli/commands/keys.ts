import { InputError } from '../../shared/core/errors.ts';
import { ApiKeys } from '../../shared/storage/api-keys.ts';
import { openRuntime, type RuntimeFlags } from '../open-runtime.ts';
import { log, print, printJson, table, wantsJson } from '../terminal.ts';

export async function create(name: string, flags: RuntimeFlags): Promise<number> {
  if (name.length > 100) throw new InputError("A key's name has at most 100 characters. Shorten it.");
  using runtime = await openRuntime(flags);
  const made = await new ApiKeys(runtime.stores.storage).create(name);
  log(`Made the key ${made.id}. It is not shown again.`);
  if (flags.json) printJson(made);
  else print(made.key);
  return 0;
}

export async function list(flags: RuntimeFlags): Promise<number> {
  using runtime = await openRuntime(flags);
  const keys = await new ApiKeys(runtime.stores.storage).list();
  if (wantsJson(flags)) printJson(keys);
  else if (keys.length === 0) log('There are no keys. Make one with "key create".');
  else print(table([['ID', 'NAME', 'CREATED'], ...keys.map(({ id, name, createdAt }) => [id, name, createdAt])]));
  return 0;
}

export async function revoke(id: string, flags: RuntimeFlags): Promise<number> {
  using runtime = await openRuntime(flags);
  const keys = new ApiKeys(runtime.stores.storage);
  // The message leaves out the id, in case the user passed the secret key by mistake.
  if (!(await keys.list()).some((key) => key.id === id))
    throw new InputError('No key has that id. "key list" shows the ids.');
  await keys.revoke(id);
  log(`Revoked the key ${id}.`);
  if (flags.json) printJson({ id, revoked: true });
  return 0;
}
