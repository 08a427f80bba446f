import { z } from 'zod';
import * as api from '../../contract/api.ts';
import { OpenEvent, type RunEvent } from '../../contract/events.ts';
import { RunSummary } from '../../contract/run.ts';
import { hasEnded } from '../../contract/stored-run.ts';
import { isWanted } from '../../runs/lifecycle/list.ts';
import { summaryOf } from '../../runs/lifecycle/record.ts';
import { indexKey, newestRuns } from '../../storage/run-store.ts';
import { cursorOf, pageOf, positionOf, showPage, type Page } from '../paging.ts';
import { route } from '../route.ts';
import { existingRun, pollFor } from '../showing.ts';

export const listRoutes = [
  route({
    id: 'listRuns',
    method: 'get',
    path: '/runs',
    summary: 'Runs, newest first',
    query: z.strictObject({ ...api.runFilter, ...api.paging }),
    responses: { 200: api.listOf(RunSummary) },
    async handle({ service, query: { cursor, limit, ...filter } }) {
      const after = positionOf(cursor, /^[\dTZ:.-]{24}#[\w-]{1,80}$/);
      async function* rows(): AsyncGenerator<[string, RunSummary | undefined]> {
        for await (const run of newestRuns(service.stores.storage, after))
          yield [indexKey(run), isWanted(run, filter) ? summaryOf(run) : undefined];
      }
      return showPage(await pageOf(rows(), limit));
    },
  }),
  route({
    id: 'listEvents',
    method: 'get',
    path: '/runs/{id}/events',
    summary: "A run's events, oldest first. next is null only after the last event of a run that has ended",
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
      return showPage(page);
    },
  }),
];
