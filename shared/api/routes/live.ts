import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import * as api from '../../contract/api.ts';
import { GiveUpBody, InputBody, LiveFlow, LiveScreen, PauseBody } from '../../contract/live.ts';
import { NotFoundError } from '../../core/errors.ts';
import { requestPause, sendInput } from '../../runs/live/take-over.ts';
import { liveFlows, readScreen, watch } from '../../runs/live/watch.ts';
import { digest } from '../../storage/table.ts';
import { route } from '../route.ts';
import { existingRun, runResponse } from '../run-response.ts';

/** A flow stops publishing soon after the last request, so a request must not wait longer than that. */
const longestWaitSeconds = 5;
const noContent = (): Response => new Response(null, { status: 204 });

export const liveRoutes = [
  route({
    id: 'listLiveFlows',
    method: 'get',
    path: '/runs/{id}/live',
    summary: 'The flows that can be watched now: the root, or its lanes or branches',
    needs: 'read',
    responses: { 200: api.listOf(LiveFlow) },
    handle: async (call) =>
      Response.json({ items: await liveFlows(call.service.stores, await existingRun(call)), next: null }),
  }),
  route({
    id: 'getScreen',
    method: 'get',
    path: '/runs/{id}/live/{flow}',
    summary: "What a flow's page shows. The flow publishes it only while this is being asked for",
    needs: 'read',
    query: z.strictObject({
      after: z
        .string()
        .max(100)
        .describe('The revision that the caller has. It waits up to 5 seconds for another.')
        .optional(),
    }),
    responses: { 200: LiveScreen },
    async handle(call) {
      const { service, params, query, request } = call;
      const store = (await existingRun(call)).ofFlow(params.flow ?? '');
      const flow = await watch(store);
      await service.wakeForPerson?.(flow);
      const giveUpAt = performance.now() + longestWaitSeconds * 1000;
      const isUnchanged = async (): Promise<boolean> =>
        ((await store.live.screens.get(store.flowId))?.revision ?? '') === query.after;
      while (
        query.after !== undefined &&
        performance.now() < giveUpAt &&
        !request.signal.aborted &&
        (await isUnchanged())
      )
        await sleep(service.stores.live.inputMs);
      return Response.json(await readScreen(service.stores, store, flow));
    },
  }),
  route({
    id: 'pauseRun',
    method: 'post',
    path: '/runs/{id}/takeover',
    summary: 'Has a flow hand its page to a person before its next step',
    needs: 'operate',
    audit: {
      action: 'takeover',
      detail: ({ body }) => (body.withdraw ? 'Withdrew the request for the page' : 'Asked for the page'),
    },
    body: PauseBody,
    responses: { 204: null },
    handle: async (call) => requestPause(await existingRun(call), call.body).then(noContent),
  }),
  route({
    id: 'sendInput',
    method: 'post',
    path: '/runs/{id}/takeover/input',
    summary: 'Holds the page of a question with a takeover, and sends it mouse and keyboard input',
    needs: 'operate',
    audit: {
      action: 'takeover',
      // Taking the page is kept, and not each click or key, which could be a password.
      async detail(call) {
        const { questionId, holder } = call.body;
        const asked = (await (await existingRun(call)).questions.query()).find(({ item }) => item.id === questionId);
        return !asked || asked.item.holder === digest(holder) ? undefined : `Took the page at ${asked.item.node}`;
      },
    },
    body: InputBody,
    responses: { 204: null },
    async handle(call) {
      const { service, body } = call;
      await sendInput(service.stores, await service.cipher(), await existingRun(call), body);
      return noContent();
    },
  }),
  route({
    id: 'giveUp',
    method: 'post',
    path: '/runs/{id}/takeover/give-up',
    summary: 'Ends a takeover with its step unfinished. To finish the step, answer the question',
    needs: 'operate',
    audit: { action: 'takeover', detail: () => 'Gave up the step' },
    query: z.strictObject({ wait: api.wait }),
    body: GiveUpBody,
    responses: { 200: api.LinkedRecord, 202: api.LinkedRecord },
    async handle(call) {
      const store = await existingRun(call);
      await call.service.answer(store, { ...call.body, answer: null, givesUp: true });
      return runResponse(call, store, 202);
    },
  }),
  route({
    id: 'getQuestionPicture',
    method: 'get',
    path: '/runs/{id}/questions/{question}/picture',
    summary: 'The picture of an open question',
    needs: 'read',
    responses: { 200: api.QuestionPicture },
    async handle(call) {
      const store = await existingRun(call);
      const found = (await store.questions.query()).find(({ item }) => item.id === call.params.question)?.item;
      if (!found?.picture || found.closed)
        throw new NotFoundError('The run has no open question with that id and a picture.');
      return Response.json({ png: await store.values.read(found.picture) });
    },
  }),
];
