import * as api from '../../contract/api.ts';
import { nodeSettingsOf, scriptsFor, whyReadOnly } from '../../workflow/edit/node-settings.ts';
import { findNode } from '../../workflow/model/graph.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import { editorOf } from '../editor.ts';
import { route, type Call } from '../route.ts';

async function nodeResponse(
  { service, params: { name = '', key = '' } }: Call,
  warnings?: string[],
): Promise<Response> {
  const bundle = await service.bundleOf(name);
  const node = findNode(readStoredWorkflow(bundle), key);
  const more = { scripts: scriptsFor(bundle, node), readOnly: whyReadOnly(bundle, node), warnings };
  return Response.json({ ...nodeSettingsOf(node), ...more } satisfies api.NodeDetails);
}

export const nodeRoutes = [
  route({
    id: 'getNode',
    method: 'get',
    path: '/workflows/{name}/nodes/{key}',
    summary: "A node's settings",
    needs: 'read',
    responses: { 200: api.NodeDetails },
    handle: (call) => nodeResponse(call),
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
      return nodeResponse(call, editorOf(call).changeNode(name, key, revision, changes));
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
