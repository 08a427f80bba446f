import fs from 'node:fs/promises';
import path from 'node:path';
import { playwright, serverObject } from './server.ts';

/** Each Chrome that is launched from now on finds these preferences in its new profile. No flag can set them. */
export function setPreferences(preferences: object): void {
  const type = serverObject(playwright().chromium);
  if (typeof type.prepareUserDataDir !== 'function') throw new Error('Playwright has changed how it makes a profile.');
  type.prepareUserDataDir = async (_options, folder) => {
    await fs.mkdir(path.join(folder, 'Default'));
    await fs.writeFile(path.join(folder, 'Default/Preferences'), JSON.stringify(preferences));
  };
}
