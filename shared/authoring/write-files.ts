import fs from 'node:fs';
import path from 'node:path';
import { errorCode, InputError } from '../core/errors.ts';

/** Writes each file atomically, in the order given. If one would be outside the folder, none is written. */
export function writeInto(folder: string, files: Record<string, string | Buffer>): void {
  fs.mkdirSync(folder, { recursive: true });
  const targets = Object.entries(files).map(([file, text]) => [pathInside(folder, file), text] as const);
  for (const [target, text] of targets) {
    const draft = `${target}.${process.pid}.draft`;
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.rmSync(draft, { force: true });
    fs.writeFileSync(draft, text, { flag: 'wx', mode: fs.statSync(target, { throwIfNoEntry: false })?.mode });
    fs.renameSync(draft, target);
  }
}

/** Returns the real path of a file that need not exist. Throws if a link or `..` leads it out of the folder. */
export function pathInside(folder: string, file: string): string {
  const root = fs.realpathSync(folder);
  let real = root;
  try {
    for (const name of file.split('/')) {
      real = entryIn(real, name);
      if (fs.lstatSync(real, { throwIfNoEntry: false })) real = fs.realpathSync(real);
    }
  } catch (cause) {
    if (!errorCode(cause)) throw cause;
    throw new InputError(`${file} cannot be written. Choose another path. (${(cause as Error).message})`, { cause });
  }
  if (real.startsWith(root + path.sep)) return real;
  throw new InputError(`${file} leads out of the workflow's folder. Replace the link with a folder of its own.`);
}

/** The path of a name that need not exist. macOS stores accents in another form than the one that a bundle uses. */
export function entryIn(parent: string, name: string): string {
  const names = fs.existsSync(parent) ? fs.readdirSync(parent) : [];
  return path.join(parent, names.find((each) => each.normalize() === name) ?? name);
}
