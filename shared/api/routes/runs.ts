import { z } from 'zod';
import * as api from '../../contract/api.ts';
import { OpenEvent, type RunEvent } from '../../contract/events.ts';
import { RunSummary } from '../../contract/run.ts';
import { hasEnded } from '../../contract/stored-run.ts';
import { inParallel } from '../../core/async.ts';
import { aboutField } from '../../core/errors.ts';
import { details } from '../../runs/access/audit.ts';
import { checkProfile, isLimited, starterOf } from '../../runs/access/permissions.ts';
import { abandonment } from '../../runs/lifecycle/abandoned.ts';
import { earlierUploads, runInputsOf } from '../../runs/lifecycle/again.ts';
import { candidatesFor } from '../../runs/lifecycle/list.ts';
import { summaryOf } from '../../runs/lifecycle/record.ts';
import { resumePointOf } from '../../runs/lifecycle/resume-point.ts';
import { answerByKey } from '../../runs/questions/answer-by-key.ts';
import type { Upload } from '../../storage/files.ts';
import { PendingUploads } from '../../storage/pending-uploads.ts';
import { indexKey } from '../../storage/run-index.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import { idempotencyOf } from '../idempotency.ts';
import { cursorOf, pageOf, pageResponse, positionOf, type Page } from '../paging.ts';
import { route } from '../route.ts';
import { existingRun, pollFor, runResponse } from '../run-response.ts';

const query = z.strictObject({ wait: api.wait });
const responses = { 200: api.LinkedRecord, 202: api.LinkedRecord };

export const runRoutes = [
  route({
    id: 'startRun',
    method: 'post',
    path: '/workflows/{name}/runs',
    summary: 'Starts a run',
    needs: 'operate',
    audit: false,
    query,
    body: api.StartBody,
    headers: { 'Idempotency-Key': 'Repeating a request with the same key and body returns the same run.' },
    responses,
    async handle(call) {
      const { service, caller, params, body } = call;
      const bundle = await service.bundleOf(params.name ?? '');
      const { profile = readStoredWorkflow(bundle).profile } = body;
      if (profile !== undefined) checkProfile(caller, profile);
      const owner = isLimited(caller) ? caller.id : undefined;
      const pending = new PendingUploads(service.stores.storage);
      const findEarlier = earlierUploads(service.stores.storage, caller);
      const uploads = (): Promise<Upload[]> =>
        inParallel(body.uploads ?? [], (id, index) =>
          aboutField(`uploads.${index}`, () => findEarlier(id) ?? pending.find(id, owner)),
        );
      const fields = { inputs: {}, cookies: {}, ...body };
      const store = await service.start(bundle, {
        ...fields,
        uploads,
        ...starterOf(caller),
        ...(await idempotencyOf(call, { workflow: bundle.name, profile }, fields)),
      });
      return runResponse(call, store, 202);
    },
  }),
  route({
    id: 'getRun',
    method: 'get',
    path: '/runs/{id}',
    summary: "A run's record",
    needs: 'read',
    query,
    responses: { 200: api.LinkedRecord },
    handle: async (call) => runResponse(call, await existingRun(call), 200),
  }),
  route({
    id: 'getRunInputs',
    method: 'get',
    path: '/runs/{id}/inputs',
    summary: 'What a run was started with, so that it can be run again',
    needs: 'read',
    responses: { 200: api.RunInputs },
    handle: async (call) => Response.json(await runInputsOf(call.service.stores.storage, await existingRun(call))),
  }),
  route({
    id: 'cancelRun',
    method: 'post',
    path: '/runs/{id}/cancel',
    summary: 'Stops a run',
    needs: 'operate',
    audit: { action: 'cancel', detail: async (call) => details.cancel(await existingRun(call)) },
    query,
    responses,
    async handle(call) {
      const store = await existingRun(call);
      await call.service.cancel(store);
      return runResponse(call, store, 202, hasEnded);
    },
  }),
  route({
    id: 'getResumePoint',
    method: 'get',
    path: '/runs/{id}/resume',
    summary: 'Where a run would go on, and which of its nodes have already acted',
    needs: 'read',
    responses: { 200: api.ResumePoint },
    handle: async (call) => Response.json(await resumePointOf(call.service.stores.storage, await existingRun(call))),
  }),
  route({
    id: 'resumeRun',
    method: 'post',
    path: '/runs/{id}/resume',
    summary: 'Resumes a failed or cancelled run from a node, or where its batch stopped',
    needs: 'operate',
    audit: { action: 'resume', detail: ({ body }) => details.resume(body) },
    query,
    body: api.ResumeBody,
    responses,
    async handle(call) {
      const { service, body } = call;
      const store = await existingRun(call);
      const latest = body.latest ? await service.bundleOf((await store.run()).workflow) : undefined;
      await service.resume(store, { from: body.from, latest });
      return runResponse(call, store, 202);
    },
  }),
  route({
    id: 'answerRun',
    method: 'post',
    path: '/runs/{id}/answer',
    summary: "Answers a run's question",
    needs: 'operate',
    audit: { action: 'answer', detail: async (call) => details.answer(await existingRun(call), call.body) },
    query,
    body: api.AnswerBody,
    responses,
    async handle(call) {
      const store = await existingRun(call);
      await call.service.answer(store, call.body);
      return runResponse(call, store, 202);
    },
  }),
  route({
    id: 'answerByKey',
    method: 'post',
    path: '/answers/{key}',
    summary: 'Answers the question with this key, or one that is asked within 60 seconds',
    needs: 'operate',
    appliesLimits: true,
    audit: { action: 'answer', detail: () => details.answerByKey() },
    query: z.object({ key: api.segmentOverride }),
    body: api.AnswerBody.pick({ answer: true }),
    responses: { 202: api.KeyedAnswer },
    async handle({ service, caller, params, query, body: { answer }, amendAudit }) {
      const key = query.key ?? params.key ?? '';
      const scope = isLimited(caller)
        ? { id: caller.id, workflows: caller.workflows, profiles: caller.profiles }
        : undefined;
      const store = await answerByKey(service.stores, await service.cipher(), { key, answer, scope }, (run, request) =>
        service.answer(run, request),
      );
      amendAudit?.({ detail: details.answerByKey(store), run: await store?.findRun() });
      return Response.json({ runId: store?.id ?? null }, { status: 202 });
    },
  }),
  route({
    id: 'deleteRun',
    method: 'delete',
    path: '/runs/{id}',
    summary: 'Deletes a run that has ended, with its events and files',
    needs: 'delete',
    audit: { action: 'delete', detail: details.delete },
    responses: { 204: null },
    async handle(call) {
      await call.service.delete(await existingRun(call));
      return new Response(null, { status: 204 });
    },
  }),
  route({
    id: 'listRuns',
    method: 'get',
    path: '/runs',
    summary: 'Runs, newest first',
    needs: 'read',
    appliesLimits: true,
    query: z.strictObject({ ...api.runFilter, ...api.paging }),
    responses: { 200: api.listOf(RunSummary) },
    async handle({ service, caller, query: { cursor, limit, ...filter } }) {
      const after = positionOf(cursor, /^[\dTZ:.-]{24}#[\w-]{1,80}$/);
      async function* rows(): AsyncGenerator<[string, RunSummary | undefined]> {
        // A cursor names its row, so a run that the key does not reach is no row at all.
        for await (const { run, isMatch } of candidatesFor(service.stores.storage, filter, caller, after))
          yield [indexKey(run), isMatch ? { ...summaryOf(run), ...(await abandonment(service, run)) } : undefined];
      }
      return pageResponse(await pageOf(rows(), limit));
    },
  }),
  route({
    id: 'listEvents',
    method: 'get',
    path: '/runs/{id}/events',
    summary: "A run's events, oldest first. next is null only after the last event of a run that has ended",
    needs: 'read',
    query: z.strictObject({ ...api.eventFilter, ...api.paging }),
    responses: { 200: api.listOf(OpenEvent) },
    async handle(call) {
      const { after, cursor, type, wait, limit } = call.query;
      const store = await existingRun(call);
      let seq = positionOf(cursor, /^\d{1,15}$/) ?? String(after);
      async function* rows(): AsyncGenerator<[string, RunEvent | undefined]> {
        for await (const event of store.events.after(Number(seq)))
          yield [String(event.seq), event.type.startsWith(type) ? event : undefined];
      }
      let page: Page<RunEvent> = { items: [], next: null };
      await pollFor(call, wait, async () => {
        const wasOver = hasEnded(await store.run());
        const { items, next, last = seq } = await pageOf(rows(), limit);
        [seq, page] = [last, { items, next: next ?? (wasOver ? null : cursorOf(last)) }];
        return items.length > 0 || wasOver;
      });
      return pageResponse(page);
    },
  }),
];
