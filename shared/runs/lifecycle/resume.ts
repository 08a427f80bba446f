import { hasEnded } from '../../contract/stored-run.ts';
import { ConflictError, InputError } from '../../core/errors.ts';
import { suggest } from '../../core/text.ts';
import { stopBranches } from '../../engine/state/branches.ts';
import { fanOutToResume, keptBranchCount } from '../../engine/state/earlier-branches.ts';
import type { Lease } from '../../engine/state/lease.ts';
import { readRequest } from '../../engine/state/request.ts';
import { markReopened } from '../../engine/state/run-status.ts';
import type { RunServices } from '../../engine/state/services.ts';
import { outsideBatch, reopen } from '../../engine/state/transitions.ts';
import type { FlowItem } from '../../storage/flow-items.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { loadVersion, saveVersion } from '../../storage/versions.ts';
import type { Bundle } from '../../workflow/bundle/bundle.ts';
import { batchAround } from '../../workflow/model/batches.ts';
import type { Workflow } from '../../workflow/model/graph.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import { newTicket } from '../queue/lock.ts';
import { settingsOf } from './start.ts';

export interface ResumeRequest {
  from?: string | undefined;
  /** The workflow's current version, validated, to use in place of the run's own. */
  latest?: Bundle | undefined;
}

/** Prepares a run to be resumed. Holding the lease proves that no other process is running it. */
export async function reopenRun(services: RunServices, lease: Lease, request: ResumeRequest): Promise<void> {
  const { store } = lease;
  const run = await store.run();
  // Going on from a later node would leave out what has failed, and a rehearsal has no work to save.
  if (run.isRehearsal && hasEnded(run))
    throw new ConflictError(`The run ${run.id} is a rehearsal, and has ended. Start another with "run --rehearse".`);
  const retry = run.retries?.at(-1);
  if (retry)
    throw new ConflictError(`The run ${run.id} has been retried, and ${retry} has its items. Continue with that run.`);
  if (run.status === 'completed') {
    const remedy = run.itemsFailed ? ` For its failed items, use: retry ${run.id}` : '';
    throw new ConflictError(`The run ${run.id} has completed. There is nothing to resume.${remedy}`);
  }
  const flow = outsideBatch(lease.flow);
  const { latest, from = hasEnded(run) || latest ? await batchNodeAt(store, flow) : undefined } = request;
  if (from === undefined) {
    if (latest)
      throw new InputError('A newer version may have other nodes. With --latest, also name one with --from.', {
        field: 'from',
      });
    if (!hasEnded(run)) return;
    const remedy = `It stopped at "${flow.node}". To continue with its data, choose a node: resume ${run.id} --from NODE`;
    throw new ConflictError(`The run ${run.id} has ended: ${run.status}, ${run.reason}. ${remedy}`);
  }

  if (!hasEnded(run) && lease.flow.ending && (await store.values.read(lease.flow.ending)).status === 'completed')
    throw new ConflictError(`The run ${run.id} has completed, but is not closed yet. Resume it without --from.`);

  const { storage } = services;
  const workflow = readStoredWorkflow(latest ?? (await loadVersion(storage.blobs, run.version)));
  const { nodes } = workflow;
  if (!nodes.has(from))
    throw new InputError(`There is no node "${from}". ${suggest(from, nodes.keys())}`, { field: 'from' });
  const batch = batchAround(workflow, from);
  if (batch) {
    const message = `"${from}" runs only for the batch "${batch.key}". Resume from "${batch.key}", which goes on with the items that are left.`;
    throw new InputError(message, { field: 'from' });
  }
  // These reads throw if the run could not continue, and must do so before its ending is erased.
  await Promise.all([readRequest(store, services.cipher, run), services.credentialsOf(run.profile)]);

  const version = latest ? await saveVersion(storage, latest) : run.version;
  await stopBranches(services, store, lease.flow);
  const agenda = (await canKeepAgenda(store, flow, nodes, from)) ? flow.agenda : undefined;
  const tries = fanOutToResume(workflow, flow, from);
  const resumedFanOut = tries && (await keptBranchCount(store, tries)) > 0 ? tries : undefined;
  await lease.apply(reopen(lease.flow, { node: from, agenda, resumedFanOut }));
  await store.clearQuestions();
  // A run that has not ended may still hold the lock, so it keeps its ticket.
  const lock = run.lock && hasEnded(run) ? { ...run.lock, ticket: newTicket(store) } : run.lock;
  await markReopened(store, run, { lock, version, ...(await settingsOf(store, workflow)) });
}

/** A batch knows which of its items are left, so nobody has to choose where to go on. */
async function batchNodeAt({ batches }: RunStore, { node }: FlowItem): Promise<string | undefined> {
  return (await batches.list()).some((batch) => batch.node === node) ? node : undefined;
}

/** The agenda stays valid if the run resumes at the node where it stopped, and this version has all its nodes. */
async function canKeepAgenda(
  store: RunStore,
  { node, agenda }: FlowItem,
  nodes: Workflow['nodes'],
  from: string,
): Promise<boolean> {
  if (!agenda || from !== node) return false;
  return (await store.values.read(agenda)).every((pending) => {
    if ('call' in pending) return nodes.get(pending.call)?.type === 'call';
    if ('tool' in pending) return nodes.get(pending.tool.node)?.type === 'llm';
    return 'handed' in pending || nodes.has(pending.node);
  });
}
