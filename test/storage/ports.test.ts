import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { EventStore } from '../../shared/storage/events.ts';
import { Table } from '../../shared/storage/table.ts';
import { MissingValueError, Values } from '../../shared/storage/values.ts';
import { testHome } from '../support/engine.ts';
import { tempFolder } from '../support/folders.ts';

const open = async () => (await testHome()).storage;
const key = { partition: 'p', sort: 's' };

describe('records', () => {
  test('an update sets, removes and adds in one write', async () => {
    const { records } = await open();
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
    const { records } = await open();
    await records.put(key, { n: 5 });
    expect(!!(await records.update(key, { set: { updated: true } }, [clause]))).toBe(holds);
    expect(await records.put(key, { replaced: true }, [clause])).toBe(holds);
    expect(await records.get(key)).toEqual(holds ? { replaced: true } : { n: 5 });
  });

  test('one of many writers wins a race', async () => {
    const { records } = await open();
    const tries = Array.from({ length: 20 }, (_, holder) =>
      records.update(key, { set: { holder } }, [{ field: 'holder', exists: false }]),
    );
    expect((await Promise.all(tries)).filter(Boolean)).toHaveLength(1);
  });

  test('a query goes by UTF-8 order within one partition', async () => {
    const { records } = await open();
    for (const sort of ['b', 'a%', 'a/😀', 'a/\uFFFD', 'a/1', 'A'])
      await records.put({ partition: 'p', sort }, { n: 1 });
    await records.put({ partition: 'p2', sort: 'a/2' }, { n: 1 });
    const sorts = async (query) => (await records.query('p', query)).map(({ sort }) => sort);
    expect(await sorts({ prefix: 'a/' })).toEqual(['a/1', 'a/\uFFFD', 'a/😀']);
    expect(await sorts({ prefix: 'a%' })).toEqual(['a%']);
    expect(await sorts({ from: 'a/2', limit: 1 })).toEqual(['a/\uFFFD']);
    expect(await sorts({ from: 'a/1', descending: true })).toEqual(['a/1', 'a%', 'A']);
  });
});

test('blobs are stored from bytes or a file, and deleted by folder', async () => {
  const { blobs } = await open();
  await blobs.put('a/one', Buffer.from('Bytes'));
  await blobs.put('ab/two', { file: `${tempFolder({ file: 'File' })}/file` });
  expect([await text(await blobs.get('a/one')), await text(await blobs.get('ab/two'))]).toEqual(['Bytes', 'File']);
  await blobs.deleteFolder('a');
  expect([await blobs.get('a/one'), await blobs.has('a/one'), await blobs.has('ab/two')]).toEqual([
    undefined,
    false,
    true,
  ]);
});

test('a record from a later release is refused, with the remedy', async () => {
  const { records } = await open();
  await records.put(key, { format: 2 });
  await expect(new Table(records, 'p').get('s')).rejects.toThrow('Upgrade Stepwright');
});

test.each([1_000, 2_000_000])('a value of %d characters has a small pointer, until it is discarded', async (length) => {
  const values = new Values(await open(), 'run');
  const stored = await values.write('é'.repeat(length));
  expect([JSON.stringify(stored).length < 100, await values.read(stored)]).toEqual([true, 'é'.repeat(length)]);
  await values.discard(stored);
  await expect(values.read(stored)).rejects.toBeInstanceOf(MissingValueError);
});

test('events from two writers are numbered with no gap, and read from any point', async () => {
  const { records } = await open();
  const writers = [new EventStore(records, 'run'), new EventStore(records, 'run')];
  const event = { time: '', type: 'log.info', node: null };
  for (let batch = 0; batch < 60; batch++) await writers[batch % 2].append([event, { ...event, batch }]);
  const seqsAfter = async (seq) => (await Array.fromAsync(writers[0].after(seq))).map((read) => read.seq);
  expect(await seqsAfter(0)).toEqual(Array.from({ length: 120 }, (_, index) => index + 1));
  expect([await seqsAfter(117), await seqsAfter(120)]).toEqual([[118, 119, 120], []]);
});
