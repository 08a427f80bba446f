import { z } from 'zod';
import * as api from '../../contract/api.ts';
import { ConflictError, InputError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { reachesWorkflow } from '../../runs/access/permissions.ts';
import type { Service } from '../../runs/service.ts';
import { versionOf, type Bundle } from '../../workflow/bundle/bundle.ts';
import { outlineOf } from '../../workflow/edit/outline.ts';
import { sourceOf } from '../../workflow/edit/source.ts';
import { edgesOf } from '../../workflow/model/graph.ts';
import { detailOf } from '../../workflow/model/node-detail.ts';
import { uploadInputsOf } from '../../workflow/model/upload-inputs.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import { modelNeedsOf } from '../../workflow/validate/validate.ts';
import { pageOf, pageResponse, positionOf } from '../paging.ts';
import { route } from '../route.ts';

export function describeWorkflow(bundle: Bundle, editable: boolean): api.WorkflowSummary {
  const workflow = readStoredWorkflow(bundle);
  const { title, description = null, profile = null, inputs = null, entries, start = null, nodes, triggers } = workflow;
  const needs = new Map(
    modelNeedsOf(bundle, workflow)
      .filter(({ isModelDisabled }) => !isModelDisabled)
      .map(({ node, isCertain }) => [node, isCertain ? 'always' : 'sometimes'] as const),
  );
  return {
    name: bundle.name,
    title,
    description,
    profile,
    editable,
    version: versionOf(bundle),
    inputs,
    uploadInputs: uploadInputsOf(bundle, workflow),
    entries: [...entries.keys()],
    settings: workflow.keen?.settings ?? null,
    graph: {
      start,
      finally: workflow.finally ?? null,
      onBrowserLost: workflow.onBrowserLost ?? null,
      nodes: [...nodes.values()].map((node) => ({
        key: node.key,
        name: node.name,
        type: node.type,
        edges: edgesOf(node),
        scripted: 'script' in node && node.script !== undefined,
        model: needs.get(node.key) ?? 'never',
        detail: detailOf(node),
      })),
    },
    triggers: triggers.map(({ written }) => written as JsonObject),
  };
}

/** A workflow that has errors is described too, so that it can be found and mended. */
async function describe(service: Service, name: string): Promise<api.WorkflowSummary> {
  const { editor } = service;
  try {
    return describeWorkflow(await service.bundleOf(name), editor !== undefined);
  } catch (error) {
    if (!editor || !(error instanceof InputError || error instanceof ConflictError)) throw error;
    const { bundle, problems } = editor.inspect(name);
    const source = sourceOf(bundle, problems);
    const errors = source.problems.filter(({ severity }) => severity === 'error');
    return { ...outlineOf(bundle.name, source.value), editable: true, version: versionOf(bundle), errors };
  }
}

export const workflowRoutes = [
  route({
    id: 'listWorkflows',
    method: 'get',
    path: '/workflows',
    summary: 'The workflows, by name',
    needs: 'read',
    appliesLimits: true,
    query: z.strictObject(api.paging),
    responses: { 200: api.listOf(api.WorkflowSummary) },
    async handle({ service, caller, query }) {
      const after = positionOf(query.cursor) ?? '';
      async function* rows(): AsyncGenerator<[string, api.WorkflowSummary]> {
        for (const name of (await service.workflowNames()).sort())
          if (name > after && reachesWorkflow(caller, name)) yield [name, await describe(service, name)];
      }
      return pageResponse(await pageOf(rows(), query.limit));
    },
  }),
  route({
    id: 'getWorkflow',
    method: 'get',
    path: '/workflows/{name}',
    summary: "A workflow's inputs, graph, version and triggers",
    needs: 'read',
    responses: { 200: api.WorkflowSummary },
    handle: async ({ service, params }) => Response.json(await describe(service, params.name ?? '')),
  }),
];
