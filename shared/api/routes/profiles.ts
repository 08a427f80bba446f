import { z } from 'zod';
import { ProfileSummary } from '../../contract/access.ts';
import * as api from '../../contract/api.ts';
import { reachesProfile } from '../../runs/access/permissions.ts';
import { pageOf, pageResponse, positionOf } from '../paging.ts';
import { route } from '../route.ts';

export const profileRoutes = [
  route({
    id: 'listProfiles',
    method: 'get',
    path: '/profiles',
    summary: 'The profiles that the key may use, by name',
    needs: 'operate',
    appliesLimits: true,
    query: z.strictObject(api.paging),
    responses: { 200: api.listOf(ProfileSummary) },
    async handle({ service, caller, query }) {
      const after = positionOf(query.cursor) ?? '';
      const names = (await service.profiles.names()).filter((name) => name > after && reachesProfile(caller, name));
      const rows = names.sort().map((name): [string, ProfileSummary] => [name, { name }]);
      return pageResponse(await pageOf(rows, query.limit));
    },
  }),
];
