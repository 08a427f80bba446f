import { readHistory } from '../../authoring/history.ts';
import * as api from '../../contract/api.ts';
import { pageResponse } from '../paging.ts';
import { route } from '../route.ts';

/** These bounds keep the statistics quick for any workflow. */
const [maxRuns, maxEvents] = [20, 2000];

export const statsRoutes = [
  route({
    id: 'getStats',
    method: 'get',
    path: '/workflows/{name}/stats',
    summary: `Each node's time, failures and fallbacks in the ${maxRuns} newest runs that have ended`,
    needs: 'read',
    responses: { 200: api.listOf(api.NodeStats) },
    async handle({ service, params }) {
      const { name } = await service.bundleOf(params.name ?? '');
      const items = [...(await readHistory(service.stores.storage, name, maxRuns, maxEvents))].map(
        ([node, { steps }]): api.NodeStats => ({
          node,
          steps: steps.length,
          medianMs: steps.map(({ ms }) => ms).sort((a, b) => a - b)[steps.length >> 1] ?? 0,
          failures: steps.filter(({ error, fellBack }) => error && !fellBack).length,
          fallbacks: steps.filter(({ fellBack }) => fellBack).length,
          modelCalls: steps.reduce((sum, { modelCalls = 0 }) => sum + modelCalls, 0),
        }),
      );
      return pageResponse({ items, next: null });
    },
  }),
];
