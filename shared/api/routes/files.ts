import { posix } from 'node:path';
import { z } from 'zod';
import * as api from '../../contract/api.ts';
import { RunFile } from '../../contract/run.ts';
import { NotFoundError } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { checkPermission } from '../../runs/access/permissions.ts';
import { PendingUploads } from '../../storage/pending-uploads.ts';
import { downloadResponse } from '../download-response.ts';
import { pageOf, pageResponse, positionOf } from '../paging.ts';
import { route } from '../route.ts';
import { existingRun } from '../run-response.ts';

/** Where --trace saves the trace of each of a run's browsers. */
const tracePath = /^\/trace( \(\d+\))?\.zip$/;

export const fileRoutes = [
  route({
    id: 'createUpload',
    method: 'post',
    path: '/uploads',
    summary: "Returns a URL to PUT a file to, and an id to list in a run's uploads",
    needs: 'operate',
    appliesLimits: true,
    audit: false,
    body: api.UploadBody,
    responses: { 201: api.UploadLink },
    async handle({ service, caller, links, body: { name, size } }) {
      const { id, blobKey } = await new PendingUploads(service.stores.storage).reserve(name, size, caller.id);
      return Response.json({ id, ...(await links.forUpload(blobKey, size)) }, { status: 201 });
    },
  }),
  route({
    id: 'listFiles',
    method: 'get',
    path: '/runs/{id}/files',
    summary: "Lists the files in a run's downloads/, by path",
    needs: 'read',
    query: z.strictObject(api.paging),
    responses: { 200: api.listOf(RunFile) },
    async handle(call) {
      const after = positionOf(call.query.cursor) ?? '';
      const entries = [...(await (await existingRun(call)).folder('downloads').everything())];
      const files = entries
        .filter(([path, { kind }]) => kind === 'file' && path > after)
        .sort(([a], [b]) => (a < b ? -1 : 1));
      const rows = files.map(([path, { size }]): [string, RunFile] => [path, { path: path.slice(1), size }]);
      return pageResponse(await pageOf(rows, call.query.limit));
    },
  }),
  route({
    id: 'getFile',
    method: 'get',
    path: '/runs/{id}/files/{path}',
    summary: 'Redirects to a short-lived URL for the file',
    needs: 'read',
    query: z.object({
      path: api.segmentOverride,
      redirect: api.redirect,
    }),
    responses: { 200: api.FileLink, 302: null },
    async handle(call) {
      const downloads = (await existingRun(call)).folder('downloads');
      const path = `/${call.query.path ?? call.params.path ?? ''}`.normalize('NFC');
      const entry = Buffer.byteLength(path) <= limits.pathBytes ? await downloads.entry(path) : undefined;
      if (entry?.kind !== 'file')
        throw new NotFoundError(`The run has no file downloads${path}. GET /v1/runs/{id}/files lists its files.`);
      if (tracePath.test(path)) checkPermission(call.caller, 'traces');
      return downloadResponse(call, downloads.blobKeyOf(entry), posix.basename(path));
    },
  }),
];
