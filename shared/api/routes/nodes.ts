import { readHistory } from '../../authoring/history.ts';
import * as api from '../../contract/api.ts';
import { ConflictError } from '../../core/errors.ts';
import type { Editor } from '../../runs/service.ts';
import { nodeSettingsOf, scriptsFor, whyReadOnly } from '../../workflow/edit/node-settings.ts';
import { findNode } from '../../workflow/model/graph.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import { pageResponse } from '../paging.ts';
import { route, type Call } from '../route.ts';

/** These bounds keep the statistics quick for any workflow. */
const [maxRuns, maxEvents] = [20, 2000];

async function nodeResponse({ service, params: { name = '', key = '' } }: Call): Promise<Response> {
  const bundle = await service.bundleOf(name);
  const node = findNode(readStoredWorkflow(bundle), key);
  const more = { scripts: scriptsFor(bundle, node), readOnly: whyReadOnly(bundle, node) };
  return Response.json({ ...nodeSettingsOf(node), ...more } satisfies api.NodeDetails);
}

function editorOf({ service: { editor } }: Call): Editor {
  if (!editor)
    throw new ConflictError(
      'A deployed workflow is read-only. Edit its files, directly or with "stepwright serve", and deploy again.',
    );
  return editor;
}

export const nodeRoutes = [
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
  route({
    id: 'getNode',
    method: 'get',
    path: '/workflows/{name}/nodes/{key}',
    summary: "A node's settings",
    needs: 'read',
    responses: { 200: api.NodeDetails },
    handle: nodeResponse,
  }),
  route({
    id: 'changeNode',
    method: 'patch',
    path: '/workflows/{name}/nodes/{key}',
    summary: "Changes a node's settings in its file. Null removes a setting. Only with serve",
    needs: 'edit',
    audit: {
      action: 'edit',
      detail: ({ params, body: { revision: _revision, ...changes } }) =>
        `Changed ${Object.keys(changes).join(', ')} of the node ${params.key}`,
    },
    body: api.NodeBody,
    responses: { 200: api.NodeDetails },
    async handle(call) {
      const { name = '', key = '' } = call.params;
      const { revision, ...changes } = call.body;
      await editorOf(call).changeNode(name, key, revision, changes);
      return nodeResponse(call);
    },
  }),
  route({
    id: 'proposeScript',
    method: 'get',
    path: '/workflows/{name}/nodes/{key}/script',
    summary: 'Proposes a script for a node, or a repair of its script. Only with serve',
    needs: 'edit',
    responses: { 200: api.ScriptProposal },
    async handle(call) {
      const { name = '', key = '' } = call.params;
      const { script, diff, isARepair } = await editorOf(call).proposeScript(name, key);
      return Response.json({ script, diff, isARepair });
    },
  }),
  route({
    id: 'attachScript',
    method: 'post',
    path: '/workflows/{name}/nodes/{key}/script',
    summary: 'Writes the proposed script, and attaches it to the node',
    needs: 'edit',
    audit: { action: 'edit', detail: ({ params }) => `Attached a proposed script to the node ${params.key}` },
    body: api.AttachBody,
    responses: { 200: api.NodeDetails },
    async handle(call) {
      await editorOf(call).attachScript(call.params.name ?? '', call.params.key ?? '', call.body.diff);
      return nodeResponse(call);
    },
  }),
];
