// Writes and repairs scripts in a workflow's folder, for the CLI, the MCP server and the console.
import fs from 'node:fs';
import path from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { ConflictError } from '../core/errors.ts';
import type { Storage } from '../storage/ports.ts';
import { NotScriptable } from './code.ts';
import { readHistory } from './history.ts';
import { draftRepair } from './repair.ts';
import { loadRunnable } from './runnable.ts';
import { browserNodeOf, draftScript, type Draft } from './write-script.ts';

export interface ScriptRequest {
  repair?: boolean | undefined;
  /** This allows an existing script to be replaced. */
  force?: boolean | undefined;
  minRuns?: number | undefined;
}

export interface Proposal extends Draft {
  diff: string;
  folder: string;
}

/** Returns the proposed files and their diff, without writing them. */
export async function propose(
  storage: Storage,
  location: string,
  key: string,
  { repair, force, minRuns }: ScriptRequest,
): Promise<Proposal> {
  const found = loadRunnable(location);
  const { workflow, bundle, folder } = found;
  const node = browserNodeOf(workflow, key);
  const existing = [node.script, `shared/${node.key}/script.js`].find((file) => file && bundle.files.has(file));
  if (existing && !repair && !force)
    throw new ConflictError(`${existing} exists already. Use --repair to fix it, or --force to replace it.`);

  const history = (await readHistory(storage, workflow.name)).get(node.key);
  const draft = repair ? draftRepair(found, node, history) : draftScript(found, node, history, minRuns);
  const problems = loadRunnable(folder, draft.files).problems.filter(
    ({ file, severity }) => severity !== 'warning' && file.endsWith(path.normalize(draft.script)),
  );
  if (problems.length > 0)
    throw new NotScriptable(`The script would not be valid, so nothing was written: ${problems[0]?.message}`);

  const patches = Object.entries(draft.files).map(([file, text]) => {
    const old = bundle.files.get(file)?.toString() ?? '';
    const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
    return createTwoFilesPatch(`a/${file}`, `b/${file}`, old, text, undefined, undefined, options);
  });
  return { ...draft, folder, diff: patches.join('') };
}

/** Writes each file atomically, in the order given. */
export function writeInto(folder: string, files: Record<string, string>): void {
  for (const [file, text] of Object.entries(files)) {
    const given = path.join(folder, file);
    const target = fs.existsSync(given) ? fs.realpathSync(given) : given;
    const draft = `${target}.${process.pid}.draft`;
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.writeFileSync(draft, text, { mode: fs.statSync(target, { throwIfNoEntry: false })?.mode });
    fs.renameSync(draft, target);
  }
}
