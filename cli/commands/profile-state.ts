// The cookies and storage that a profile keeps for workflows with `browser.persist`.
import { z } from 'zod';
import { safeParse } from '../../shared/core/safe-parse.ts';
import { InputError } from '../../shared/core/errors.ts';
import { limits } from '../../shared/core/limits.ts';
import { decodeText } from '../../shared/core/text.ts';
import { BrowserStates } from '../../shared/credentials/browser-states.ts';
import { readJson } from '../../shared/workflow/schemas/coerce.ts';
import { openRuntime, type RuntimeFlags } from '../open-runtime.ts';
import { readBounded } from '../read-document.ts';
import { printJson, tell } from '../terminal.ts';
import { checkExists } from './profile.ts';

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
  // JSON's own error would quote the file, which holds sessions.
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
  using driver = await openRuntime(flags);
  await checkExists(driver.profiles, name);
  await new BrowserStates(driver.stores.storage, await driver.cipher()).set(name, state);
  tell(
    `The profile ${name} now has ${state.cookies.length} cookies, and the storage of ${state.origins.length} origins.`,
  );
  if (flags.json) printJson({ profile: name, cookies: state.cookies.length, origins: state.origins.length });
  return 0;
}

export async function clearState(name: string, flags: RuntimeFlags): Promise<number> {
  using driver = await openRuntime(flags);
  await checkExists(driver.profiles, name);
  await new BrowserStates(driver.stores.storage, await driver.cipher()).clear(name);
  tell(`The profile ${name} keeps no cookies or storage now.`);
  if (flags.json) printJson({ profile: name, cleared: true });
  return 0;
}
