// The work for each item of a list must not grow with the list. It is counted, so the machine's speed plays no part.
import { createHash } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { Masker } from '../../shared/credentials/masker.ts';
import { EventLog } from '../../shared/engine/state/event-log.ts';
import { Sandbox } from '../../shared/sandbox/host/sandbox.ts';
import { drive } from '../../shared/runtime/local/drive.ts';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { prepare } from '../support/engine.ts';

// Hashes do not shrink when they are stored.
const rowsUpTo = (length) =>
  Array.from({ length }, (_, id) => ({ id, note: createHash('sha512').update(String(id)).digest('base64') }));

async function workForEach(count, workflowFor) {
  const { nodes, ...options } = workflowFor(rowsUpTo(count));
  const { services, store } = await prepare(
    { maxSteps: 1000, nodes },
    { ...options, credentials: { KEY: 'hunter22' } },
  );
  const { records, blobs } = services.storage;
  const { stringify } = JSON;
  const spies = {
    // Events are gathered by time, so a slow machine would write more batches. Here none waits.
    emit: vi.spyOn(EventLog.prototype, 'emit').mockImplementation(function (event) {
      void this.write(event);
    }),
    put: vi.spyOn(records, 'put'),
    update: vi.spyOn(records, 'update'),
    blob: vi.spyOn(blobs, 'put'),
    job: vi.spyOn(Sandbox.prototype, 'start'),
    mask: vi.spyOn(Masker.prototype, 'mask'),
    stringify: vi.spyOn(JSON, 'stringify'),
    parse: vi.spyOn(JSON, 'parse'),
  };
  let work;
  try {
    await drive(services, store);
    const sum = (list, sizeOf) => list.reduce((total, each) => total + sizeOf(each), 0) / count;
    work = {
      written:
        sum([...spies.put.mock.calls, ...spies.update.mock.calls], ([, item]) => stringify(item).length) +
        // Only files are streamed, such as the results of a batch.
        sum(spies.blob.mock.calls, ([, content]) => content.length ?? 0),
      sentToScripts: sum(spies.job.mock.calls, ([job]) => stringify(job).length),
      masked: sum(spies.mask.mock.calls, ([text]) => text.length),
      serialized: sum(spies.stringify.mock.results, ({ value }) => value?.length ?? 0),
      parsed: sum(spies.parse.mock.calls, ([text]) => text.length),
    };
  } finally {
    for (const spy of Object.values(spies)) spy.mockRestore();
  }
  const { ok, items, steps } = await readRecord(store);
  expect([ok, items?.done ?? steps.filter(({ node }) => node === 'one').length]).toEqual([true, count]);
  return work;
}

const script = {
  props: { id: '${dictionary.row.id}${item.id}' },
  exec: ({ id }) => ({ last: (dictionary.last = id) }),
};
const assign = { type: 'assign', set: { last: '${item.id}' } };
const loop = (items, body) => ({
  all: { type: 'loop', items, as: 'row', body: 'one' },
  one: { ...body, next: 'all' },
});
const batch = (fields, body) => ({ all: { type: 'batch', ...fields, flow: 'one' }, one: body });
const after = (source, nodes) => ({ make: { exec: `export const exec = () => ${source};`, next: 'all' }, ...nodes });
const returning = (list) => `({ list: ${JSON.stringify(list)} })`;
const keeping = (list) =>
  `void Object.assign(dictionary, { list: ${JSON.stringify(list)}, text: 'x'.repeat(${100 * list.length}) })`;
const [ofVariables, ofDictionary] = ['${variables.list}', '${dictionary.list}'];

test.each(
  Object.entries({
    'a loop over an input': (list) => ({ nodes: loop(ofVariables, script), inputs: { list } }),
    'a loop over a variable': (list) => ({ nodes: after(returning(list), loop(ofVariables, script)) }),
    'a loop over the dictionary': (list) => ({ nodes: after(keeping(list), loop(ofDictionary, assign)) }),
    'a loop over a list in the workflow': (list) => ({ nodes: loop(list, assign) }),
    'a batch over an input': (list) => ({ nodes: batch({ items: ofVariables }, script), inputs: { list } }),
    'a batch over a variable': (list) => ({ nodes: after(returning(list), batch({ items: ofVariables }, assign)) }),
    'a batch over the dictionary, in lanes': (list) => ({
      nodes: after(keeping(list), batch({ items: ofDictionary, concurrency: 2 }, assign)),
    }),
    'a batch over a file': (list) => ({
      nodes: batch({ file: 'uploads/rows.csv' }, assign),
      uploads: { 'rows.csv': ['id,note', ...list.map(Object.values)].join('\n') },
    }),
    "a batch over a branch's item": (list) => ({
      nodes: {
        fan: { type: 'each', items: '${variables.accounts}', flow: 'all' },
        ...batch({ items: '${variables.item.list}' }, assign),
      },
      inputs: { accounts: [{ list }] },
    }),
  }),
)('%s does no more for each of 180 items than for each of 30', async (_name, workflowFor) => {
  const [few, many] = [await workForEach(30, workflowFor), await workForEach(180, workflowFor)];
  for (const [kind, amount] of Object.entries(many)) expect.soft(amount, kind).toBeLessThanOrEqual(1.1 * few[kind]);
});
