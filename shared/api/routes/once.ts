import { z } from 'zod';
import * as api from '../../contract/api.ts';
import { settleKey } from '../../runs/items/settle.ts';
import { OnceKeys } from '../../storage/once.ts';
import { digest } from '../../storage/table.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import { pageOf, pageResponse, positionOf } from '../paging.ts';
import { route, type Call } from '../route.ts';

async function workflowIdOf({ service, params }: Call): Promise<string> {
  return readStoredWorkflow(await service.bundleOf(params.name ?? '')).id;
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
      const rows = entries
        .filter((entry) => state === undefined || entry.state === state)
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
    audit: { action: 'settle', detail: ({ body }) => `Settled the once key ${body.key} as ${body.as}` },
    body: api.SettleKeyBody,
    responses: { 204: null },
    async handle(call) {
      await settleKey(call.service.stores, await workflowIdOf(call), call.body.key, call.body.as);
      return new Response(null, { status: 204 });
    },
  }),
];
