import * as api from '../../contract/api.ts';
import { nodeStatsOf, runsInStats } from '../../runs/lifecycle/node-stats.ts';
import { pageResponse } from '../paging.ts';
import { route } from '../route.ts';

export const statsRoutes = [
  route({
    id: 'getStats',
    method: 'get',
    path: '/workflows/{name}/stats',
    summary: `Each node's steps, time, failures and fallbacks in the ${runsInStats} newest runs that have ended, and in newer ones`,
    needs: 'read',
    responses: { 200: api.listOf(api.NodeStats) },
    async handle({ service, caller, params }) {
      const { name } = await service.bundleOf(params.name ?? '');
      return pageResponse({ items: await nodeStatsOf(service.stores.storage, name, caller), next: null });
    },
  }),
];
