import { randomBytes, randomUUID } from 'node:crypto';
import { buffer, text } from 'node:stream/consumers';
import { beforeEach, describe, expect, test } from 'vitest';
import { EventStore } from '../../shared/storage/events.ts';
import { Table } from '../../shared/storage/table.ts';
import { MissingValueError, Values } from '../../shared/storage/values.ts';
import { testStorage } from '../support/engine.ts';
import { tempFolder } from '../support/folders.ts';

// Each test has names of its own, because in a stack they all share one table and one bucket.
let id, key;
beforeEach(() => {
  id = randomUUID();
  key = { partition: id, sort: 's' };
});

describe('records', () => {
  test('an update sets, removes and adds in one write', async () => {
    const { records } = await testStorage();
    await records.put(key, { a: 1, b: { nested: ['é'] }, c: 'gone' });
    const updated = await records.update(key, { set: { c: undefined, d: false }, add: { a: 2, e: -1 } });
    expect([updated, await records.get(key)]).toEqual(Array(2).fill({ a: 3, b: { nested: ['é'] }, d: false, e: -1 }));
    await records.delete([key, { ...key, sort: 'never there' }]);
    expect(await records.get(key)).toBeUndefined();
  });

  test.each([
    [{ field: 'n', equals: 5 }, true],
    [{ field: 'n', equals: '5' }, false],
    [{ field: 'n', below: 6 }, true],
    [{ field: 'n', below: 5 }, false],
    [{ field: 'none', below: 5 }, false],
    [{ field: 'none', exists: false }, true],
    [{ field: 'n', exists: false }, false],
    [
      {
        anyOf: [
          { field: 'n', equals: 1 },
          { field: 'n', exists: true },
        ],
      },
      true,
    ],
  ])('the clause %j is %s', async (clause, holds) => {
    const { records } = await testStorage();
    await records.put(key, { n: 5 });
    expect(!!(await records.update(key, { set: { updated: true } }, [clause]))).toBe(holds);
    expect(await records.put(key, { replaced: true }, [clause])).toBe(holds);
    expect(await records.get(key)).toEqual(holds ? { replaced: true } : { n: 5 });
  });

  test('one of many writers wins a race', async () => {
    const { records } = await testStorage();
    const tries = Array.from({ length: 20 }, (_, holder) =>
      records.update(key, { set: { holder } }, [{ field: 'holder', exists: false }]),
    );
    expect((await Promise.all(tries)).filter(Boolean)).toHaveLength(1);
  });

  test('more items than one batch holds are put at once, into several partitions', async () => {
    const { records } = await testStorage();
    const rows = Array.from({ length: 60 }, (_, n) => ({
      partition: `${id}-many-${n % 2}`,
      sort: String(100 + n),
      item: { n },
    }));
    await records.put(rows[0], { replaced: false });
    await records.putAll(rows);
    await records.putAll([]);
    const found = await Promise.all([0, 1].map((half) => records.query(`${id}-many-${half}`)));
    expect([found[0][0], found.flat().length]).toEqual([{ sort: '100', item: { n: 0 } }, 60]);
  });

  test('a query goes by UTF-8 order within one partition', async () => {
    const { records } = await testStorage();
    for (const sort of ['b', 'a%', 'a/😀', 'a/\uFFFD', 'a/1', 'A'])
      await records.put({ partition: id, sort }, { n: 1 });
    await records.put({ partition: `${id}2`, sort: 'a/2' }, { n: 1 });
    const sorts = async (query) => (await records.query(id, query)).map(({ sort }) => sort);
    expect(await sorts({ prefix: 'a/' })).toEqual(['a/1', 'a/\uFFFD', 'a/😀']);
    expect(await sorts({ prefix: 'a%' })).toEqual(['a%']);
    expect(await sorts({ from: 'a/2', limit: 1 })).toEqual(['a/\uFFFD']);
    expect(await sorts({ from: 'a/1', descending: true })).toEqual(['a/1', 'a%', 'A']);
  });
});

test('blobs are stored from bytes or a file, and deleted by folder', async () => {
  const { blobs } = await testStorage();
  await blobs.put(`${id}/one`, Buffer.from('Bytes'));
  await blobs.put(`${id}b/two`, { file: `${tempFolder({ file: 'File' })}/file` });
  expect([await text(await blobs.get(`${id}/one`)), await text(await blobs.get(`${id}b/two`))]).toEqual([
    'Bytes',
    'File',
  ]);
  await blobs.deleteFolder(id);
  expect([await blobs.get(`${id}/one`), await blobs.sizeOf(`${id}/one`), await blobs.sizeOf(`${id}b/two`)]).toEqual([
    undefined,
    undefined,
    4,
  ]);
});

test('a record from a later release is refused, with the remedy', async () => {
  const { records } = await testStorage();
  await records.put(key, { format: 2 });
  await expect(new Table(records, id).get('s')).rejects.toThrow('Upgrade Stepwright');
});

test.each([5_000, 2_000_000])('a value of %d characters has a small pointer, until it is discarded', async (length) => {
  const values = new Values(await testStorage(), id);
  const stored = await values.write('é'.repeat(length));
  expect([JSON.stringify(stored).length < 100, await values.read(stored)]).toEqual([true, 'é'.repeat(length)]);
  await values.discard(stored);
  await expect(values.read(stored)).rejects.toBeInstanceOf(MissingValueError);
});

test('events from two writers are numbered with no gap, and read from any point', async () => {
  const { records } = await testStorage();
  const writers = [new EventStore(records, id), new EventStore(records, id)];
  const event = { time: '', type: 'log.info', node: null };
  for (let batch = 0; batch < 60; batch++) await writers[batch % 2].append([event, { ...event, batch }]);
  const seqsAfter = async (seq) => (await Array.fromAsync(writers[0].after(seq))).map((read) => read.seq);
  expect(await seqsAfter(0)).toEqual(Array.from({ length: 120 }, (_, index) => index + 1));
  expect([await seqsAfter(117), await seqsAfter(120)]).toEqual([[118, 119, 120], []]);
});

test('a query and a deletion go past the size of one answer and of one batch', async () => {
  const { records } = await testStorage();
  const table = new Table(records, id);
  for (let index = 10; index < 70; index++) await table.put(String(index), { text: 'x'.repeat(30_000) });
  expect([(await table.query()).length, (await table.query({ limit: 50 })).length]).toEqual([60, 50]);
  await table.clear();
  expect(await table.query()).toEqual([]);
});

test('a blob of several parts, and an empty one, come back whole', async () => {
  const { blobs } = await testStorage();
  const files = { large: randomBytes(12_000_000), empty: Buffer.alloc(0) };
  const folder = tempFolder(files);
  for (const [name, content] of Object.entries(files)) {
    await blobs.put(`${id}/${name}`, { file: `${folder}/${name}` });
    expect((await buffer(await blobs.get(`${id}/${name}`))).equals(content)).toBe(true);
  }
});
