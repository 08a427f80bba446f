import { z } from 'zod';
import * as api from '../../contract/api.ts';
import { inParallel } from '../../core/async.ts';
import { details } from '../../runs/access/audit.ts';
import { isLimited, reachesRun } from '../../runs/access/permissions.ts';
import { settleKey, unknownKeyError } from '../../runs/items/settle.ts';
import { OnceKeys } from '../../storage/once.ts';
import { RunStore } from '../../storage/run-store.ts';
import { digest } from '../../storage/table.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import { pageOf, pageResponse, positionOf } from '../paging.ts';
import { route, type Call } from '../route.ts';

async function workflowIdOf({ service, params }: Call): Promise<string> {
  return readStoredWorkflow(await service.bundleOf(params.name ?? '')).id;
}

/** A once key outlives its run. After that, only its workflow is known, and not its profile. */
async function reachesKeyOf({ service, caller }: Call, runId: string): Promise<boolean> {
  if (!isLimited(caller)) return true;
  const run = await new RunStore(service.stores.storage, runId).findRun({ evenIfExpired: true });
  return run ? reachesRun(caller, run) : !caller.profiles;
}

export const onceRoutes = [
  route({
    id: 'listOnceKeys',
    method: 'get',
    path: '/workflows/{name}/once',
    summary: "A workflow's once keys, newest first",
    needs: 'read',
    query: z.strictObject({ state: api.OnceKey.shape.state.optional(), ...api.paging }),
    responses: { 200: api.listOf(api.OnceKey) },
    async handle(call) {
      const { state, cursor, limit } = call.query;
      const after = positionOf(cursor, /^[\dTZ:.-]{24}#\w+$/);
      const entries = await new OnceKeys(call.service.stores.storage, await workflowIdOf(call)).list();
      const runIds = [...new Set(entries.map(({ runId }) => runId))];
      const reached = new Map(await inParallel(runIds, async (id) => [id, await reachesKeyOf(call, id)] as const));
      const rows = entries
        .filter((entry) => reached.get(entry.runId) && (state === undefined || entry.state === state))
        // Keys can have the same time, and a cursor needs an order without ties.
        .map((entry): [string, api.OnceKey] => [`${entry.time}#${digest(entry.key)}`, entry])
        .filter(([position]) => after === undefined || position < after)
        .sort(([a], [b]) => (a < b ? 1 : -1));
      return pageResponse(await pageOf(rows, limit));
    },
  }),
  route({
    id: 'settleOnceKey',
    method: 'post',
    path: '/workflows/{name}/once/settle',
    summary: 'Marks a once key as done, or frees it, together with the unknown items that have it',
    needs: 'operate',
    audit: { action: 'settle', detail: ({ body }) => details.settleKey(body.key, body.as) },
    body: api.SettleKeyBody,
    responses: { 204: null },
    async handle(call) {
      const { service, body, amendAudit } = call;
      const [id, key] = [await workflowIdOf(call), body.key.normalize('NFC')];
      const held = await new OnceKeys(service.stores.storage, id).find(key);
      if (!held || !(await reachesKeyOf(call, held.runId))) throw unknownKeyError(id, key);
      amendAudit?.({ run: await new RunStore(service.stores.storage, held.runId).findRun() });
      await settleKey(service.stores, id, key, body.as);
      return new Response(null, { status: 204 });
    },
  }),
];
