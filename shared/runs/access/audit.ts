// The wording of the audit log's entries, which the API and the commands share, and the reading of the log.
import type { AuditAction, AuditEntry } from '../../contract/access.ts';
import type { AnswerBody, ResumeBody } from '../../contract/api.ts';
import type { Settlement } from '../../contract/items.ts';
import { hasEnded } from '../../contract/stored-run.ts';
import type { Scope } from '../../storage/api-keys.ts';
import { AuditLog } from '../../storage/audit-log.ts';
import type { Storage } from '../../storage/ports.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { findItem } from '../items/list.ts';
import { openQuestions } from '../lifecycle/record.ts';
import { reachesProfile, reachesRun, reachesWorkflow } from './permissions.ts';

export const details = {
  /** An answer can be a secret, so only the choice that ends a takeover is named. */
  async answer(store: RunStore, { questionId, answer }: AnswerBody): Promise<string> {
    const question = (await openQuestions(store)).find(({ id }) => id === (questionId ?? id));
    const choice = question?.takeover?.choices.find((each) => each.answer === answer);
    if (!question) return 'Answered a question';
    return choice ? `Ended the takeover at ${question.node}: ${choice.label}` : `Answered ${question.node}`;
  },
  answerByKey: (store?: RunStore): string =>
    store ? 'Answered by answer key' : 'Sent an answer by answer key, with no question waiting',
  /** Cancelling a run that has ended does nothing. */
  cancel: async (store: RunStore): Promise<string | undefined> =>
    hasEnded(await store.run()) ? undefined : 'Cancelled the run',
  resume: ({ from, latest }: ResumeBody): string =>
    `Resumed the run${from ? ` from ${from}` : ''}${latest ? ', on the latest version' : ''}`,
  retry: (): string => 'Retried the failed and pending items',
  delete: (): string => 'Deleted the run',
  async settleItem(store: RunStore, index: number, as: Settlement): Promise<string> {
    const { batch, row } = await findItem(store, index);
    return `Settled line ${row.line} of ${batch.node}${row.key === null ? '' : ` (${row.key})`} as ${as}`;
  },
  settleKey: (key: string, as: Settlement): string => `Settled the once key ${key} as ${as}`,
  setCredential: (key: string): string => `Set ${key}`,
  removeCredential: (key?: string): string => `Removed ${key ?? 'the profile'}`,
};

export interface AuditFilter {
  action?: AuditAction | undefined;
  workflow?: string | undefined;
  /** An id, or the start of one. */
  run?: string | undefined;
}

/** Yields the id of each entry that `scope` reaches, newest first, with the entry if it matches the filter. */
export async function* readAudit(
  storage: Storage,
  scope: Scope,
  filter: AuditFilter,
  after?: string,
): AsyncGenerator<[string, AuditEntry | undefined]> {
  for await (const { scope: ofRun, ...entry } of new AuditLog(storage).newest(after)) {
    if (!(ofRun ? reachesRun(scope, ofRun) : reachesSubject(scope, entry))) continue;
    yield [entry.id, matches(entry, filter) ? entry : undefined];
  }
}

function matches(entry: AuditEntry, { action, workflow, run }: AuditFilter): boolean {
  return (
    (action === undefined || entry.action === action) &&
    (workflow === undefined || entry.workflow === workflow.normalize('NFC')) &&
    (run === undefined || entry.run?.startsWith(run) === true)
  );
}

function reachesSubject(scope: Scope, { workflow, profile }: AuditEntry): boolean {
  if (profile !== null) return scope.profiles ? reachesProfile(scope, profile) : !scope.workflows;
  return !scope.profiles && (workflow === null ? !scope.workflows : reachesWorkflow(scope, workflow));
}
