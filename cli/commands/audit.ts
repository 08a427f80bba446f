import { describeActor, type AuditEntry } from '../../shared/contract/access.ts';
import { readAudit, type AuditFilter } from '../../shared/runs/access/audit.ts';
import { fullGrant } from '../../shared/storage/api-keys.ts';
import { openRuntime, type RuntimeFlags } from '../open-runtime.ts';
import { log, print, printJson, table, wantsJson } from '../terminal.ts';

export async function audit(flags: RuntimeFlags & AuditFilter & { limit: number }): Promise<number> {
  using runtime = await openRuntime(flags);
  const found: AuditEntry[] = [];
  for await (const [, entry] of readAudit(runtime.stores.storage, fullGrant, flags))
    if (entry && found.push(entry) > flags.limit) break;
  const entries = found.slice(0, flags.limit);
  const rows = entries.map(({ time, by, action, workflow, profile, run, detail, isConfirmed }) => [
    ...[time, describeActor(by), action, workflow ?? '', profile ?? '', run ?? ''],
    isConfirmed ? detail : `${detail} (not confirmed)`,
  ]);
  if (wantsJson(flags)) printJson(entries);
  else if (rows.length === 0) log('There are no such entries.');
  else print(table([['TIME', 'BY', 'ACTION', 'WORKFLOW', 'PROFILE', 'RUN', 'DETAIL'], ...rows]));
  if (found.length > entries.length) log('There are older entries. Raise --limit to see them.');
  return 0;
}
