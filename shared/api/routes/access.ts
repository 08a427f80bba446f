import { Access } from '../../contract/access.ts';
import { permissionsOf } from '../../runs/access/permissions.ts';
import { route } from '../route.ts';

export const accessRoutes = [
  route({
    id: 'getAccess',
    method: 'get',
    path: '/me',
    summary: "The key's name, role and limits, and what it may do",
    needs: 'read',
    appliesLimits: true,
    responses: { 200: Access },
    async handle({ caller }) {
      const { name, role, workflows, profiles, expiresAt } = caller;
      return Response.json({ name, role, workflows, profiles, expiresAt, can: permissionsOf(caller) } satisfies Access);
    },
  }),
];
