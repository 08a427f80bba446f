// The time for each step, branch, file and stored run, when there are ten times as many.
import assert from 'node:assert/strict';
import { deleteRun } from '../../shared/runs/lifecycle/delete.ts';
import { findRuns } from '../../shared/runs/lifecycle/list.ts';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { wipeOverdueRuns } from '../../shared/runs/lifecycle/retention.ts';
import { newHome, run } from './local.ts';
import { compare, timed } from './report.ts';

const goal = { atMost: 1.2 };
using home = await newHome();
const upTo = (length) => Array.from({ length }, (_, index) => index);

async function steps(count) {
  // It writes to every store that grows with a run.
  const exec = () => {
    Session.setSessionValue(`seen ${dictionary.done}`, true);
    Agent.setAgentResponse({ agentID: 'clerk', response: `Did ${dictionary.done}` });
    Log.info(Agent.getAgentLastResponse('clerk').response);
    return { done: ++dictionary.done };
  };
  const nodes = {
    more: { type: 'condition', if: `\${dictionary.done} < ${count / 2}`, next: 'work' },
    work: { exec, next: 'more' },
  };
  assert.equal(
    (await readRecord(await run(home, { maxSteps: count + 1, nodes }, { done: 0 }))).steps.length,
    count + 1,
  );
}

async function branches(count) {
  const all = { type: 'each', items: '${variables.list}', flow: 'double' };
  const double = { exec: () => ({ output: dictionary.item * 2 }) };
  const { variables } = await readRecord(await run(home, { nodes: { all, double } }, { list: upTo(count) }));
  assert.equal(variables.branches.at(-1).result, (count - 1) * 2);
}

async function files(count) {
  const write = () => {
    for (let index = 0; index < dictionary.count; index++)
      Files.writeFileSync(`downloads/${index}.txt`, `File ${index}`);
  };
  const read = () => ({
    read: Files.readdirSync('downloads').map((name) => Files.readFileSync(`downloads/${name}`)).length,
  });
  const record = await readRecord(
    await run(home, { nodes: { write: { exec: write, next: 'read' }, read: { exec: read } } }, { count }),
  );
  assert.deepEqual([record.variables.read, record.files.length], [count, count]);
}

for (const [work, usual] of [
  [steps, 200],
  [branches, 100],
  [files, 200],
]) {
  const msForEach = (count) => async () => (await timed(() => work(count))) / count;
  const sides = { tenfold: msForEach(usual * 10), usual: msForEach(usual) };
  await compare(`Each of ${(usual * 10).toLocaleString('en')} ${work.name}`, `Each of ${usual}`, sides, goal);
}

const brief = { nodes: { only: { type: 'assign', set: { done: true } } } };
async function among(stored) {
  const own = await newHome();
  for (let count = 0; count < stored; count++) await run(own, brief);
  // What each `run` command and each look at the list does.
  async function once() {
    await wipeOverdueRuns(own);
    const store = await run(own, brief);
    const page = [];
    for await (const each of findRuns(own.storage, {})) if (page.push(each) === 50) break;
    assert.equal((await readRecord(store)).ok, true);
    await deleteRun(own, store);
  }
  return async () => {
    let ms = 0;
    for (let pass = 0; pass < 30; pass++) ms += await timed(once);
    return ms / 30;
  };
}
const sides = { tenfold: await among(3000), usual: await among(300) };
await compare('A run and a list, among 3,000 stored runs', 'Among 300', sides, goal);
