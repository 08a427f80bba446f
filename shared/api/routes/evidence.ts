import { z } from 'zod';
import * as api from '../../contract/api.ts';
import { evidenceIdFormat, StepEvidence } from '../../contract/evidence.ts';
import { NotFoundError } from '../../core/errors.ts';
import { checkPermission } from '../../runs/access/permissions.ts';
import { downloadResponse } from '../download-response.ts';
import { pageOf, pageResponse, positionOf } from '../paging.ts';
import { route } from '../route.ts';
import { existingRun } from '../run-response.ts';

export const evidenceRoutes = [
  route({
    id: 'listEvidence',
    method: 'get',
    path: '/runs/{id}/evidence',
    summary: "What the page showed and sent at each of a run's browser steps",
    needs: 'read',
    query: z.strictObject({ ...api.evidenceFilter, ...api.paging }),
    responses: { 200: api.listOf(StepEvidence) },
    async handle(call) {
      const { item, order, from, cursor, limit } = call.query;
      const { evidence } = await existingRun(call);
      const after = positionOf(cursor, evidenceIdFormat);
      const query = { item, from: after ?? from, newestFirst: order === 'newest' };
      async function* rows(): AsyncGenerator<[string, StepEvidence]> {
        for await (const step of evidence.list(query)) if (step.id !== after) yield [step.id, step];
      }
      return pageResponse(await pageOf(rows(), limit));
    },
  }),
  route({
    id: 'getEvidenceFile',
    method: 'get',
    path: '/runs/{id}/evidence/{file}',
    summary: "Redirects to a short-lived URL for a step's picture or trace. A trace is not masked",
    needs: 'read',
    query: z.strictObject({ redirect: api.redirect }),
    responses: { 200: api.FileLink, 302: null },
    async handle(call) {
      const { file = '' } = call.params;
      const isTrace = file.endsWith('.zip');
      if (isTrace) checkPermission(call.caller, 'traces');
      const blobKey = await (await existingRun(call)).evidence.findFile(file);
      if (blobKey === undefined) {
        const remedy = isTrace
          ? "A trace is stored when its browser closes, unless the browser has died or the run's traces are at their cap."
          : 'GET /v1/runs/{id}/evidence lists its pictures.';
        throw new NotFoundError(`The run's evidence has no file ${file}. ${remedy}`);
      }
      return downloadResponse(call, blobKey, isTrace ? `unmasked-trace-${file}` : file);
    },
  }),
];
