// Defines every query and its key. Invalidating a workflow also reloads its files, and a run its events and items.
import { queryOptions, skipToken, type QueryKey } from '@tanstack/react-query';
import {
  ApiError,
  type AuditAction,
  type AuditEntry,
  type Item,
  type ItemFilter,
  type RunFilter,
  type RunSummary,
} from '../shared/client/index.ts';
import type { RunEvent } from '../shared/contract/events.ts';
import { api, mayPass, queryClient, retryMs } from './connection.ts';
import { itemsWithStepsInRecord } from './runs/event-log.ts';

const runListPollMs = 5000;
const liveFlowsPollMs = 2000;
const eventBatchMs = 150;

export const queries = {
  /** A key's grant never changes. */
  access: () =>
    queryOptions({
      queryKey: ['access'],
      queryFn: ({ signal }) => api(signal).access(),
      staleTime: Infinity,
      gcTime: Infinity,
    }),
  profiles: () =>
    queryOptions({ queryKey: ['profiles'], queryFn: ({ signal }) => Array.fromAsync(api(signal).profiles()) }),
  credentials: (profile: string) =>
    queryOptions({ queryKey: ['credentials', profile], queryFn: ({ signal }) => api(signal).credentials(profile) }),
  audit: (filter: { action?: AuditAction; workflow?: string; run?: string }, limit: number) =>
    queryOptions({
      queryKey: ['audit', filter],
      queryFn: async ({ signal }) => {
        const entries: AuditEntry[] = [];
        for await (const entry of api(signal).audit(filter)) if (entries.push(entry) >= limit) break;
        return entries;
      },
    }),
  workflows: () =>
    queryOptions({ queryKey: ['workflows'], queryFn: ({ signal }) => Array.fromAsync(api(signal).workflows()) }),
  workflow: (name: string | undefined) =>
    queryOptions({
      queryKey: ['workflow', name],
      queryFn: name === undefined ? skipToken : ({ signal }) => api(signal).workflow(name),
    }),
  versions: (name: string) =>
    queryOptions({
      queryKey: ['workflow', name, 'versions'],
      queryFn: ({ signal }) => Array.fromAsync(api(signal).versions(name)),
    }),
  version: (run: { workflow: string; version: string } | undefined) =>
    queryOptions({
      queryKey: ['version', run?.workflow, run?.version],
      queryFn: run ? ({ signal }) => api(signal).version(run.workflow, run.version) : skipToken,
    }),
  versionDiff: (name: string, from: string, to: string) =>
    queryOptions({
      queryKey: ['versionDiff', name, from, to],
      queryFn: ({ signal }) => api(signal).compareVersions(name, from, to),
    }),
  /** The graph and the files are loaded together, so that they agree. They may be edited in another window. */
  workspace: (name: string) =>
    queryOptions({
      queryKey: ['workflow', name, 'workspace'],
      queryFn: async ({ signal }) => {
        const [workflow, source] = await Promise.all([api(signal).workflow(name), api(signal).source(name)]);
        return { workflow, source };
      },
      refetchOnWindowFocus: true,
    }),
  sourceFile: (name: string, file: string) =>
    queryOptions({
      queryKey: ['workflow', name, 'file', file],
      queryFn: ({ signal }) => api(signal).sourceFile(name, file),
      refetchOnWindowFocus: true,
    }),
  workflowSchema: () =>
    queryOptions({
      queryKey: ['workflowSchema'],
      queryFn: ({ signal }) => api(signal).workflowSchema(),
      staleTime: Infinity,
      gcTime: Infinity,
    }),
  /** The newest runs that wait for a person, with their questions. */
  waitingRuns: (workflow: string) =>
    queryOptions({
      queryKey: ['waitingRuns', workflow],
      queryFn: async ({ signal }) => {
        const ids: string[] = [];
        for await (const { id } of api(signal).runs({ workflow, status: 'waiting' })) if (ids.push(id) >= 20) break;
        return Promise.all(ids.map((id) => api(signal).get(id)));
      },
    }),
  stats: (name: string) =>
    queryOptions({ queryKey: ['stats', name], queryFn: ({ signal }) => api(signal).stats(name) }),
  /** `limit` is not in the key, so the rows stay on show while more are loaded. */
  runs: (filter: RunFilter, limit: number) =>
    queryOptions({
      queryKey: ['runs', filter],
      queryFn: async ({ signal }) => {
        const runs: RunSummary[] = [];
        for await (const run of api(signal).runs(filter)) if (runs.push(run) >= limit) break;
        return runs;
      },
      refetchInterval: ({ state }) => (mayPass(state.error) ? retryMs : runListPollMs),
    }),
  run: (id: string) => queryOptions({ queryKey: ['run', id], queryFn: ({ signal }) => api(signal).get(id) }),
  events: (id: string) =>
    queryOptions({
      queryKey: ['run', id, 'events'],
      queryFn: ({ queryKey, signal }) => followEvents(id, queryKey, signal),
      refetchInterval: ({ state: { error } }) =>
        !!error && !(error instanceof ApiError && error.status < 429) && retryMs,
    }),
  items: (id: string, filter: ItemFilter, limit: number) =>
    queryOptions({
      queryKey: ['run', id, 'items', filter],
      queryFn: async ({ signal }) => {
        const items: Item[] = [];
        for await (const item of api(signal).items(id, filter)) if (items.push(item) >= limit) break;
        return items;
      },
    }),
  item: (id: string, index: number) =>
    queryOptions({ queryKey: ['run', id, 'item', index], queryFn: ({ signal }) => api(signal).item(id, index) }),
  liveFlows: (id: string) =>
    queryOptions({
      queryKey: ['liveFlows', id],
      queryFn: ({ signal }) => api(signal).liveFlows(id),
      refetchInterval: liveFlowsPollMs,
    }),
  /** A flow stays where it is for as long as its question is open. */
  waitingFlow: (id: string, flow: string, questionId: string) =>
    queryOptions({
      queryKey: ['waitingFlow', id, flow, questionId],
      queryFn: async ({ signal }) => (await api(signal).liveFlows(id)).find((live) => live.flow === flow) ?? null,
    }),
  questionPicture: (id: string, questionId: string) =>
    queryOptions({
      queryKey: ['questionPicture', id, questionId],
      queryFn: ({ signal }) => api(signal).questionPicture(id, questionId),
    }),
  fileUrl: (id: string, path: string) =>
    queryOptions({ queryKey: ['fileUrl', id, path], queryFn: ({ signal }) => api(signal).fileUrl(id, path) }),
};

/** Starts the reload without waiting for it, because a query of events lasts as long as its run. */
export function invalidate({ queryKey }: { queryKey: QueryKey }): void {
  void queryClient.invalidateQueries({ queryKey });
}

/** Continues after the cached events until the run ends. New events reach the cache in batches, to limit renders. */
async function followEvents(id: string, queryKey: QueryKey, signal: AbortSignal): Promise<RunEvent[]> {
  const cached = (): RunEvent[] => queryClient.getQueryData(queryKey) ?? [];
  const events = [...cached()];
  const publish = (): void => {
    if (!signal.aborted && events.length > cached().length) queryClient.setQueryData(queryKey, [...events]);
  };
  const timer = setInterval(publish, eventBatchMs);
  try {
    // A newer server can send types that the union lacks, so no view may assume that it has seen them all.
    for await (const event of api(signal).events(id, { after: events.at(-1)?.seq ?? 0 })) {
      // The record has no steps of later items, and their events could fill the browser's memory.
      if (Number(event.item ?? 0) < itemsWithStepsInRecord) events.push(event as RunEvent);
    }
    return events;
  } finally {
    clearInterval(timer);
    publish();
  }
}
