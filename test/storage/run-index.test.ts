import { DatabaseSync } from 'node:sqlite';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { deleteRun } from '../../shared/runs/lifecycle/delete.ts';
import { listRuns } from '../../shared/runs/lifecycle/list.ts';
import { nodeStatsOf } from '../../shared/runs/lifecycle/node-stats.ts';
import { user, workflowFolder } from '../support/cli.ts';
import { prepare } from '../support/engine.ts';
import { costsOfListsAmong } from '../support/stored-runs.ts';
import { startOnATerminal } from '../support/terminal.ts';
import { output } from '../support/workflows.ts';

test('a filtered list reads about as much among 6,000 runs as among 2,000', async () => {
  const [usual, more] = [await costsOfListsAmong(2000), await costsOfListsAmong(6000)];
  expect(Object.keys(usual).filter((name) => more[name] > 1.2 * usual[name])).toEqual([]);
});

test('a run moves between the lists as it fails and is resumed, is found by no secret, and leaves nothing when deleted', async () => {
  const nodes = { check: { exec: () => Promise.reject(new Error('No')) }, done: { ...output, outcome: 'filed' } };
  const given = {
    inputs: { member: 'Ørsted', note: 'hunter2secret' },
    uploads: { 'März.csv': '' },
    credentials: { PIN: 'hunter2secret' },
  };
  const { services, store, go } = await prepare({ nodes }, given);
  const filters = {
    running: { status: 'running' },
    wrong: { ok: false, workflow: 'test' },
    ok: { ok: true },
    reason: { search: 'script_error' },
    outcome: { search: 'filed' },
    words: { search: 'ørsted marz.csv' },
    id: { search: store.id.toUpperCase() },
    secret: { search: 'hunter2' },
  };
  const matching = async () => {
    const found = await Promise.all(Object.values(filters).map((filter) => listRuns(services.storage, filter)));
    return Object.keys(filters).filter((_, at) => found[at].length === 1);
  };
  expect(await matching()).toEqual(['running', 'words', 'id']);
  await go();
  expect(await matching()).toEqual(['wrong', 'reason', 'words', 'id']);
  await go({ resume: { from: 'done' } });
  expect(await matching()).toEqual(['ok', 'outcome', 'words', 'id']);

  await nodeStatsOf(services.storage, 'test', { workflows: null, profiles: null });
  await deleteRun(services, store);
  using database = new DatabaseSync(fs.globSync(`${services.folder}/*.{db,sqlite}`)[0]);
  const left = database
    .prepare("SELECT partition FROM records WHERE partition != 'wipes' AND partition || sort LIKE '%' || ? || '%'")
    .all(store.id);
  expect(left).toEqual([]);
});

test('the CLI searches and dates runs in its own time zone, takes a short id, and names failed branches', async () => {
  const me = user({ TZ: 'Pacific/Kiritimati' });
  const nodes = {
    all: { type: 'each', items: '${variables.accounts}', flow: 'judge' },
    judge: { type: 'condition', if: "${dictionary.item} === 'acme'", next: 'refused' },
    refused: { ...output, outcome: 'failure', result: 'It is locked' },
  };
  const inputs = { type: 'object', properties: { accounts: { type: 'array' } } };
  const { id, createdAt } = (
    await me.start(['run', workflowFolder({ inputs, nodes }), '--input', 'accounts=["acme","bolt"]', '--json']).done
  ).json;
  const day = (offset) => new Date(Date.parse(createdAt) + (14 + 24 * offset) * 3_600_000).toISOString().slice(0, 10);
  const idsOf = async (...flags) => (await me.start(['runs', '--json', ...flags]).done).json.map((run) => run.id);
  expect(await idsOf('--search', 'Bolt', '--since', day(0), '--until', day(0))).toEqual([id]);
  expect([await idsOf('--until', day(-1)), await idsOf('--since', day(1))]).toEqual([[], []]);
  expect(await me.cli('runs', '--since', '31.01.2026')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('2026-01-31'),
  });

  const terminal = startOnATerminal(['show', id.slice(0, 8)], { STEPWRIGHT_HOME: me.home });
  await expect.poll(() => terminal.shown).toContain('resume');
  expect(terminal.shown).toContain('acme: It ended with the outcome failure: It is locked');
  expect(terminal.shown).toContain('1 of its 2 branches succeeded, and are not repeated.');
});
