// Lists, compares and restores a workflow's versions. `location` is the workflow's folder, or its name.
import fs from 'node:fs';
import { copyToFolder, restoreInto } from '../../shared/authoring/restore.ts';
import { describeCounts } from '../../shared/contract/items.ts';
import type { Version, VersionDiff } from '../../shared/contract/versions.ts';
import { InputError } from '../../shared/core/errors.ts';
import type { Runtime } from '../../shared/runs/runtime.ts';
import type { Service } from '../../shared/runs/service.ts';
import { compareVersions } from '../../shared/runs/versions/compare.ts';
import { Versions } from '../../shared/runs/versions/list.ts';
import { versionOf, type Bundle } from '../../shared/workflow/bundle/bundle.ts';
import { readDraft, workflowNameOf } from '../../shared/workflow/bundle/folder.ts';
import { CommandAudit } from '../audit.ts';
import { openRuntime, type RuntimeFlags } from '../open-runtime.ts';
import { log, print, printJson, table, wantsJson, warn } from '../terminal.ts';

interface Flags extends RuntimeFlags {
  diff?: string[];
  restore?: string;
  out?: string;
}

export async function versions(location: string, flags: Flags): Promise<number> {
  const { diff, restore, out, stack } = flags;
  if (diff && diff.length > 2) throw new InputError('--diff takes one version, or two.');
  if (out !== undefined && restore === undefined) throw new InputError('--out needs --restore, with a version.');
  if (restore !== undefined && stack !== undefined && out === undefined)
    throw new InputError(
      'A stack changes only by "cdk deploy". Add --out DIR, to get the version as a folder to deploy.',
    );

  using runtime = await openRuntime(flags);
  const { storage } = runtime.stores;
  const history = new Versions(storage, workflowNameOf(location), () => currentOf(location, runtime));
  if (diff) {
    const [from = '', to = 'current'] = diff;
    printDiff(compareVersions(await history.open(from), await history.open(to)), flags);
  } else if (restore === undefined) printList(await Array.fromAsync(history.list()), flags);
  else if (out !== undefined) {
    const bundle = await history.open(restore);
    const folder = copyToFolder(out, bundle);
    log(`Wrote the version ${short(versionOf(bundle))} to ${folder}.`);
    if (bundle.files.has('package.json')) warn('It has a package.json. Run "npm install" in that folder.');
    if (flags.json) printJson({ id: versionOf(bundle), folder });
  } else {
    const bundle = await history.open(restore);
    const note = {
      action: 'edit',
      detail: `Restored the version ${short(versionOf(bundle))}`,
      workflow: bundle.name,
    } as const;
    const restored = await new CommandAudit(storage).record(note, () => restoreInto(storage, location, bundle));
    const { id, replaced, files } = restored;
    if (files.length === 0) log(`The folder has the files of ${short(id)} already.`);
    else log(`Restored ${short(id)}, which changed ${files.join(', ')}. To undo that, restore ${short(replaced)}.`);
    if (files.includes('package.json')) warn('package.json has changed. Run "npm install" in the folder.');
    if (flags.json) printJson(restored);
  }
  return 0;
}

async function currentOf(location: string, runtime: Runtime | Service): Promise<Bundle | undefined> {
  if (!('bundleOf' in runtime)) return fs.existsSync(location) ? readDraft(location) : undefined;
  const name = workflowNameOf(location);
  return (await runtime.workflowNames()).includes(name) ? runtime.bundleOf(name) : undefined;
}

function short(id: string): string {
  return id.slice(0, 8);
}

function printList(found: Version[], flags: Flags): void {
  if (wantsJson(flags)) return printJson(found);
  const rows = found.map(({ id, isCurrent, since, lastRunAt, runs, ok, items }) => [
    short(id) + (isCurrent ? ' (current)' : ''),
    since ?? '-',
    lastRunAt ?? '-',
    runs > 0 ? `${ok} of ${runs} (${Math.floor((ok / runs) * 100)}%)` : '-',
    items ? describeCounts(items) : '',
  ]);
  print(table([['VERSION', 'SINCE', 'LAST RUN', 'RUNS OK', 'ITEMS'], ...rows]));
}

function printDiff(diff: VersionDiff, { json }: Flags): void {
  if (json) return printJson(diff);
  if (diff.files.length === 0) log(`${short(diff.from)} and ${short(diff.to)} have the same files.`);
  for (const { path, change, patch, note } of diff.files) {
    const [from, to] = [
      change === 'added' ? '/dev/null' : `a/${path}`,
      change === 'removed' ? '/dev/null' : `b/${path}`,
    ];
    print(`--- ${from}\n+++ ${to}\n${patch ?? note}`);
  }
}
