import { z } from 'zod';
import { storeAsZip } from '../../authoring/restore.ts';
import * as api from '../../contract/api.ts';
import { Restored, Version, VersionDiff } from '../../contract/versions.ts';
import { ConflictError } from '../../core/errors.ts';
import { reachesProfile } from '../../runs/access/permissions.ts';
import { compareVersions } from '../../runs/versions/compare.ts';
import { Versions } from '../../runs/versions/list.ts';
import { versionOf, type Bundle } from '../../workflow/bundle/bundle.ts';
import { downloadResponse } from '../download-response.ts';
import { pageOf, pageResponse, positionOf } from '../paging.ts';
import { route, type Call } from '../route.ts';
import { describeWorkflow } from './workflows.ts';

/** A workflow that has been removed still has its stored versions. */
function versionsOf({ service, params }: Call): Versions {
  const name = (params.name ?? '').normalize('NFC');
  return new Versions(service.stores.storage, name, async () => {
    if (!(await service.workflowNames()).includes(name)) return undefined;
    return service.editor?.filesOf(name) ?? service.bundleOf(name);
  });
}

function namedVersion(call: Call): Promise<Bundle> {
  return versionsOf(call).open(call.params.version ?? '');
}

export const versionRoutes = [
  route({
    id: 'listVersions',
    method: 'get',
    path: '/workflows/{name}/versions',
    summary: "A workflow's versions, newest first, with their dates and success rates",
    needs: 'read',
    query: z.strictObject(api.paging),
    responses: { 200: api.listOf(Version) },
    async handle(call) {
      const after = positionOf(call.query.cursor, /^[\da-f]{32}$/);
      async function* rows(): AsyncGenerator<[string, Version]> {
        const counts = (profile: string | undefined): boolean =>
          profile === undefined ? !call.caller.profiles : reachesProfile(call.caller, profile);
        for await (const version of versionsOf(call).list(after, counts)) yield [version.id, version];
      }
      return pageResponse(await pageOf(rows(), call.query.limit));
    },
  }),
  route({
    id: 'getVersion',
    method: 'get',
    path: '/workflows/{name}/versions/{version}',
    summary: "A version's inputs, graph and triggers",
    needs: 'read',
    responses: { 200: api.WorkflowSummary },
    handle: async (call) =>
      Response.json(describeWorkflow(await namedVersion(call), call.service.editor !== undefined)),
  }),
  route({
    id: 'compareVersions',
    method: 'get',
    path: '/workflows/{name}/versions/{version}/diff',
    summary: 'What changed from this version to another',
    needs: 'read',
    query: z.strictObject({ to: z.string().default('current') }),
    responses: { 200: VersionDiff },
    async handle(call) {
      return Response.json(compareVersions(await namedVersion(call), await versionsOf(call).open(call.query.to)));
    },
  }),
  route({
    id: 'downloadVersion',
    method: 'get',
    path: '/workflows/{name}/versions/{version}/files',
    summary: "Redirects to a short-lived URL for a ZIP file of the version's folder",
    needs: 'read',
    query: z.strictObject({ redirect: api.redirect }),
    responses: { 200: api.FileLink, 302: null },
    async handle(call) {
      const bundle = await namedVersion(call);
      const key = await storeAsZip(call.service.stores.storage, bundle);
      return downloadResponse(call, key, `${bundle.name}-${versionOf(bundle).slice(0, 8)}.zip`);
    },
  }),
  route({
    id: 'restoreVersion',
    method: 'post',
    path: '/workflows/{name}/versions/{version}/restore',
    summary: "Puts a version's files back into the workflow's folder. Only with serve",
    needs: 'edit',
    audit: { action: 'edit', detail: ({ params }) => `Restored the version ${params.version?.slice(0, 8)}` },
    responses: { 200: Restored },
    async handle(call) {
      const { editor } = call.service;
      if (!editor)
        throw new ConflictError("A stack changes only by a deploy. Download the version's folder, and deploy that.");
      return Response.json(await editor.restore(call.params.name ?? '', await namedVersion(call)));
    },
  }),
];
