// Writes and repairs scripts in a workflow's folder, for the CLI, the MCP server and the console.
import path from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { ConflictError } from '../core/errors.ts';
import type { Storage } from '../storage/ports.ts';
import type { Bundle } from '../workflow/bundle/bundle.ts';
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
  if (node.script && bundle.files.has(node.script) && !repair && !force)
    throw new ConflictError(`${node.script} exists already. Use --repair to fix it, or --force to replace it.`);

  const history = (await readHistory(storage, workflow.name)).get(node.key);
  const draft = repair
    ? draftRepair(found, node, history)
    : draftScript(found, node, history, minRuns, force ? undefined : freeName(bundle, node.key));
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

/** A script that was detached from the node stays in its folder. */
function freeName({ files }: Bundle, key: string): string {
  let name = 'script.js';
  for (let number = 2; files.has(`shared/${key}/${name}`); number++) name = `script-${number}.js`;
  return name;
}
