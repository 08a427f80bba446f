// What a test asks of a run and what it learns, on either runtime.
import { buffer } from 'node:stream/consumers';
import { NewEvent } from '../../shared/contract/events.ts';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { tempFolder } from './folders.ts';

/** The URL of `site` is the input `site`. */
export function requestOf({ site, inputs = {}, uploads, request }) {
  const folder = uploads && tempFolder(uploads);
  return {
    inputs: { ...(site && { site: site.url }), ...inputs },
    uploads: Object.keys(uploads ?? {}).map((name) => `${folder}/${name}`),
    cookies: {},
    ...request,
  };
}

export function credentialsOf({ credentials = {} }) {
  return Object.entries(credentials).map(([key, value]) => [key, typeof value === 'string' ? { value } : value]);
}

export async function report(store) {
  const events = await Array.fromAsync(store.events.after(0));
  // Every event of every test must fit the contract.
  for (const event of events) NewEvent.parse(event);
  const downloads = store.folder('downloads');
  return {
    ...(await readRecord(store)),
    events,
    logs: events.filter(({ type }) => type.startsWith('log.')).map(({ text }) => text),
    download: async (path) =>
      buffer(await downloads.open(await downloads.entry(`/${path.replace(/^downloads\//, '')}`))),
    store,
  };
}
