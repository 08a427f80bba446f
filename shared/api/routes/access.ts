import { z } from 'zod';
import { Access, AuditAction, AuditEntry } from '../../contract/access.ts';
import * as api from '../../contract/api.ts';
import { readAudit } from '../../runs/access/audit.ts';
import { permissionsOf } from '../../runs/access/permissions.ts';
import { pageOf, pageResponse, positionOf } from '../paging.ts';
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
  route({
    id: 'listAudit',
    method: 'get',
    path: '/audit',
    summary: 'The audit log, newest first',
    needs: 'audit',
    appliesLimits: true,
    query: z.strictObject({
      action: AuditAction.optional(),
      workflow: z.string().optional(),
      run: z.string().optional(),
      ...api.paging,
    }),
    responses: { 200: api.listOf(AuditEntry) },
    async handle({ service, caller, query: { cursor, limit, ...filter } }) {
      const after = positionOf(cursor, /^[\dTZ:.-]{24}#\w{23}$/);
      return pageResponse(await pageOf(readAudit(service.stores.storage, caller, filter, after), limit));
    },
  }),
];
