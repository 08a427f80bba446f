import { expect, test, vi } from 'vitest';
import { nodeStatsOf } from '../../shared/runs/lifecycle/node-stats.ts';
import { figuresOf, sumOf } from '../../shared/storage/figures.ts';
import { prepare } from '../support/engine.ts';

test('a failure after a loop of 450 rows is counted, and no step makes a write of its own for that', async () => {
  const nodes = {
    rows: { type: 'loop', items: '${variables.rows}', as: 'row', body: 'work', next: 'total' },
    work: { type: 'assign', set: {}, next: 'rows' },
    total: { exec: () => Promise.reject(new Error('It does not add up.')) },
  };
  const { services, go } = await prepare({ nodes }, { inputs: { rows: [...Array(450).keys()] } });
  const writes = ['put', 'update'].map((name) => vi.spyOn(services.storage.records, name));
  await go();
  const partitions = writes.flatMap(({ mock }) => mock.calls.map(([{ partition }]) => partition.split('#')[0]));
  expect(partitions.filter((name) => name === 'steps').length).toBeGreaterThan(900);
  expect(partitions.filter((name) => name.startsWith('figure'))).toEqual([]);

  expect(await nodeStatsOf(services.storage, 'test', { workflows: null, profiles: null })).toMatchObject([
    { node: 'rows', steps: 451, failures: 0 },
    { node: 'work', steps: 450, failures: 0 },
    { node: 'total', steps: 1, failures: 1 },
  ]);
});

test('steps of about the same duration are kept together, and a fallback is no failure', () => {
  const error = { message: 'No' };
  const steps = [
    { ms: 60_000, error },
    { ms: 1000, error, fellBack: true, modelCalls: 3 },
    { ms: 1010 },
    { ms: 0, wasNotRun: true },
  ];
  expect(sumOf(steps.flatMap((step) => figuresOf({ node: 'a', ...step })))).toEqual([
    {
      node: 'a',
      failures: 1,
      fallbacks: 1,
      modelCalls: 3,
      times: [
        [2, 2010],
        [1, 60_000],
      ],
    },
  ]);
});
