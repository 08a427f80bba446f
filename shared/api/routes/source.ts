import { z } from 'zod';
import * as api from '../../contract/api.ts';
import * as source from '../../contract/source.ts';
import { jsonObject } from '../../core/json-format.ts';
import { cutText } from '../../core/text.ts';
import { again } from '../../engine/person/invitation.ts';
import { checkWorkflow } from '../../runs/access/permissions.ts';
import { loadVersion, saveVersion } from '../../storage/versions.ts';
import { sourceFileOf, sourceOf } from '../../workflow/edit/source.ts';
import { checkCanReplace } from '../../workflow/model/replacement.ts';
import { formSchema } from '../../workflow/parse/editor-schema.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import { deployedIsReadOnly, editorOf } from '../editor.ts';
import { route, type Call } from '../route.ts';
import { existingRun, runResponse } from '../run-response.ts';

async function inspect({ service, params: { name = '' } }: Call): Promise<Parameters<typeof sourceOf>> {
  const { bundle, problems } = service.editor?.inspect(name) ?? { bundle: await service.bundleOf(name) };
  return [bundle, problems ?? []];
}

function inWords(edit: source.SourceEdit): string[] {
  switch (edit.op) {
    case 'test':
      return [];
    case 'set':
    case 'remove':
      return [`${edit.op === 'set' ? 'Changed' : 'Removed'} ${edit.path.join('.')}`];
    case 'addNode':
    case 'removeNode':
      return [`${edit.op === 'addNode' ? 'Added' : 'Removed'} the node ${edit.key}`];
    case 'renameNode':
      return [`Renamed the node ${edit.key} to ${edit.to}`];
    case 'write':
      return [`Wrote ${edit.file}`];
  }
}

export const sourceRoutes = [
  route({
    id: 'getWorkflowSchema',
    method: 'get',
    path: '/workflow-schema',
    summary: 'The JSON Schema of a workflow file. x-edge marks the fields that name nodes',
    needs: 'read',
    appliesLimits: true,
    responses: { 200: jsonObject },
    handle: async () => Response.json(formSchema()),
  }),
  route({
    id: 'createWorkflow',
    method: 'post',
    path: '/workflows',
    summary: 'Makes a workflow with no nodes, in a new folder. Only with serve',
    needs: 'edit',
    appliesLimits: true,
    audit: { action: 'edit', detail: ({ body }) => `Made the workflow ${body.name}` },
    body: source.NewWorkflowBody,
    responses: { 204: null },
    async handle(call) {
      checkWorkflow(call.caller, call.body.name);
      call.amendAudit?.({ workflow: call.body.name });
      editorOf(call).create(call.body);
      return new Response(null, { status: 204 });
    },
  }),
  route({
    id: 'getSource',
    method: 'get',
    path: '/workflows/{name}/source',
    summary: 'A workflow as it is written, with its problems, even if it cannot run',
    needs: 'read',
    responses: { 200: source.WorkflowSource },
    async handle(call) {
      const found = sourceOf(...(await inspect(call)));
      return Response.json({ ...found, readOnly: found.readOnly ?? (call.service.editor ? null : deployedIsReadOnly) });
    },
  }),
  route({
    id: 'getSourceFile',
    method: 'get',
    path: '/workflows/{name}/source/file',
    summary: 'The text of the workflow file or of a script',
    needs: 'read',
    query: z.strictObject({ path: z.string().normalize('NFC') }),
    responses: { 200: source.SourceFile },
    handle: async (call) => Response.json(sourceFileOf((await inspect(call))[0], call.query.path)),
  }),
  route({
    id: 'editSource',
    method: 'patch',
    path: '/workflows/{name}/source',
    summary: "Edits a workflow's files: all of the edits, or none. Only with serve",
    needs: 'edit',
    audit: { action: 'edit', detail: ({ body }) => cutText(body.edits.flatMap(inWords).join('. '), 1000) || undefined },
    body: source.EditBody,
    responses: { 200: source.EditResult },
    async handle(call) {
      const { edits, force } = call.body;
      return Response.json(editorOf(call).edit(call.params.name ?? '', edits, force ? 'force' : 'save'));
    },
  }),
  route({
    id: 'checkEdits',
    method: 'post',
    path: '/workflows/{name}/source/check',
    summary: 'The problems that the workflow would have after the edits. It writes nothing. Only with serve',
    needs: 'edit',
    audit: false,
    body: source.CheckBody,
    responses: { 200: source.EditResult },
    handle: async (call) => Response.json(editorOf(call).edit(call.params.name ?? '', call.body.edits, 'check')),
  }),
  route({
    id: 'retryEditedStep',
    method: 'post',
    path: '/runs/{id}/takeover/retry',
    summary:
      'Ends a takeover by running its step, and the rest of the run, with the workflow as it is now. Only with serve',
    needs: 'operate',
    audit: { action: 'takeover', detail: () => 'Ran the step with the workflow as it is now' },
    query: z.strictObject({ wait: api.wait }),
    body: source.RetryStepBody,
    responses: { 200: api.LinkedRecord, 202: api.LinkedRecord },
    async handle(call) {
      const { service, body } = call;
      const store = await existingRun(call);
      // A stack's state machine is made for one version of a workflow.
      editorOf(call);
      const [run, storage] = [await store.run(), service.stores.storage];
      const latest = await service.bundleOf(run.workflow);
      checkCanReplace(readStoredWorkflow(await loadVersion(storage.blobs, run.version)), readStoredWorkflow(latest));
      await service.answer(store, { ...body, answer: again, version: await saveVersion(storage, latest) });
      return runResponse(call, store, 202);
    },
  }),
];
