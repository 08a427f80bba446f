// A workflow's versions, as the CLI, the API and the client show them.
import { z } from 'zod';
import { ItemCounts } from './items.ts';

export const Version = z.object({
  id: z.string(),
  isCurrent: z.boolean().describe("It is what the workflow's folder holds now, or what is deployed."),
  since: z.string().nullable().describe('When it first ran, or a restore replaced it. Null if neither has happened.'),
  lastRunAt: z.string().nullable().describe('When the newest of the counted runs started.'),
  runs: z.int().describe('Its newest runs that have ended, up to 1,000. Rehearsals do not count.'),
  ok: z.int().describe('How many of those runs were ok.'),
  items: ItemCounts.nullable().describe("The sum of those runs' items. Null if they had no batch."),
});
export type Version = z.infer<typeof Version>;

export const FileChange = z.object({
  path: z.string(),
  change: z.enum(['added', 'removed', 'changed']),
  patch: z.string().nullable().describe('The hunks of a unified diff.'),
  note: z.string().nullable().describe('Why there is no patch.'),
});
export type FileChange = z.infer<typeof FileChange>;

export const VersionDiff = z.object({ from: z.string(), to: z.string(), files: z.array(FileChange) });
export type VersionDiff = z.infer<typeof VersionDiff>;

export const Restored = z.object({
  id: z.string(),
  replaced: z.string().describe('The version that the folder held. Restore it to undo this.'),
  files: z.array(z.string()).describe('The files that were written or removed.'),
});
export type Restored = z.infer<typeof Restored>;
