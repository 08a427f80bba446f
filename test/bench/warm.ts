// What a step costs on a runner that has its browser open, counted at the offline cloud.
// `node test/bench/warm.ts calls` or `memory` runs one half, and ROUNDS sets how often the memory is measured.
import assert from 'node:assert/strict';
import { SFN } from '@aws-sdk/client-sfn';
import { within } from '../../shared/core/async.ts';
import { sandboxOf, usageOf } from '../support/processes.ts';
import { listen } from '../sites/server.ts';
import { output, to } from '../support/workflows.ts';
import { watchCalls } from './calls-in-series.ts';
import { median, report } from './report.ts';
import { deployed } from './stack.ts';

// It acts on the site, gets a new cookie, and sets a variable.
async function repeat(page) {
  await page.goto(`${dictionary.site}/repeat`);
  const output = { count: ++dictionary.count, padding: 'x'.repeat(dictionary.bytes) };
  return require('stepwright').handoff({ to: output.count < dictionary.steps ? 'repeat' : 'done', output });
}

async function fill({ page, args: { item } }) {
  await page.goto(`${dictionary.site}/fill`);
  await page.fill('input', item);
}

async function submit({ page }) {
  await page.click('button');
  return { reference: await page.innerText('h1') };
}

const batchWith = (fields) => ({
  nodes: {
    rows: { type: 'batch', items: '${variables.rows}', flow: 'fill', ...fields },
    fill: { run: fill, idempotent: true, transitions: to('submit') },
    submit: { run: submit },
  },
});
const workflows = {
  repeat: { nodes: { repeat: { run: repeat, transitions: to('repeat', 'done') }, done: output } },
  keyed: { id: 'keyed', ...batchWith({ key: 'row-${item}' }) },
  unkeyed: batchWith({}),
};

let onVisit = () => undefined;
let visits = 0;
const site = await listen(({ path }, response) => {
  if (path !== '/favicon.ico') onVisit(path.slice(1));
  response.writeHead(200, { 'content-type': 'text/html', 'set-cookie': `visit=${++visits}` });
  response.end('<h1>Filed</h1><form method="post" action="/submit"><input><button>Send</button></form>');
});
const { cloud, start, completion, runners } = await deployed(workflows, site);
const sfn = new SFN();

/** The next step's commit waits for these. After an item's last step, the batch's own commit follows at once. */
function isAside({ action, input }, partition) {
  if (action === 'BatchWriteItem' || partition === 'events') return true;
  return /steps$/.test(partition) && JSON.parse(input.Item.step.M.json.S).node !== 'submit';
}

/** Runs a workflow, and gives the calls of its warm steps, the states that it entered and its machine's executions. */
async function count(name, requests, inputs) {
  const watch = watchCalls(cloud, requests, isAside);
  onVisit = watch.visit;
  const store = await start(name, inputs);
  await within(300_000, completion(store));
  const steps = watch.stop();
  assert.equal(steps.length, requests - 4);
  for (const { page, chain } of steps.slice(-2)) console.log(`${name}, ${page}: ${chain.join(', ')}`);

  const stateMachineArn = `arn:aws:states:us-east-1:123456789012:stateMachine:Bench_${name}`;
  const { executions } = await sfn.listExecutions({ stateMachineArn });
  const { executionArn } = executions.find((execution) => execution.name === store.id);
  const { events } = await sfn.getExecutionHistory({ executionArn });
  const states = events.flatMap((event) => event.stateEnteredEventDetails?.name ?? []);
  return {
    executions: executions.length,
    calls: (page = name) => steps.filter((step) => step.page === page).map(({ chain }) => chain.length),
    /** How many states the machine entered from each visit to this one until the next. */
    transitionsAround(state) {
      const starts = states.flatMap((entered, index) => (entered === state ? [index] : []));
      assert.ok(starts.length > 5);
      return starts.slice(1).map((at, index) => at - starts[index]);
    },
  };
}

async function reportCalls() {
  const rows = Array.from({ length: 14 }, (_, index) => `R${index}`);
  const keyed = await count('keyed', 2 * rows.length, { rows });
  const unkeyed = await count('unkeyed', 2 * rows.length, { rows });
  const [whole, mean, calls] = [{ digits: 0 }, { digits: 1, isRatio: false }, 'AWS calls in series'];
  const halves = (figures) => figures.map((figure) => figure / 2);
  const transitions = keyed.transitionsAround('fill to submit');
  const perItem = keyed.calls('fill').map((length, index) => length + keyed.calls('submit')[index]);

  // An item's two steps answer for all that happens until the next item begins.
  const step = "A warm step of a batch's item in a stack";
  report(step, 'State transitions', halves(transitions), { atMost: 2, ...mean });
  report('The same', 'Executions for each item', [(keyed.executions - 1) / rows.length], { atMost: 0, isRatio: false });
  report('The same', calls, halves(perItem), { atMost: 5, ...mean });
  report('The step that fills in the form', calls, keyed.calls('fill'), { atMost: 5, ...whole });
  report("The step that sends it, and the batch's own step after it", calls, keyed.calls('submit'), whole);
  report('The same, with no key', calls, unkeyed.calls('submit'), whole);
  report('A whole item of those two steps', 'State transitions', transitions, whole);
  report('The same', calls, perItem, whole);

  const small = await count('repeat', 14, { count: 0, steps: 14, bytes: 1000 });
  const large = await count('repeat', 14, { count: 0, steps: 14, bytes: 20_000 });
  const outside = small.transitionsAround('repeat to repeat');
  report('A warm step outside a batch', 'State transitions', outside, { atMost: 2, ...whole });
  report('The same', calls, small.calls(), { atMost: 5, ...whole });
  report('The same, with variables of 20 KB', calls, large.calls(), whole);
}

/** The resident size of a new runner and its sandbox in steps 581 to 600, over that in steps 41 to 60. */
async function growthOfARunner() {
  for (const runner of runners()) runner.kill();
  const samples = [];
  onVisit = () => {
    const { pid } = runners().find(({ event }) => event);
    samples.push({ pid, sizes: [pid, sandboxOf(pid).pid].map((each) => usageOf(each).megabytes) });
  };
  await completion(await start('repeat', { count: 0, steps: 600, bytes: 1000 }));
  assert.equal(new Set(samples.map(({ pid }) => pid)).size, 1, 'The run has moved to another process.');
  const shown = samples.filter((_, step) => step % 60 === 59).map(({ sizes }) => sizes.join('+'));
  console.log(`Megabytes of the runner and its sandbox at every 60th step: ${shown.join(' ')}`);
  const totals = samples.map(({ sizes: [runner, sandbox] }) => runner + sandbox);
  return median(totals.slice(-20)) / median(totals.slice(40, 60));
}

async function reportMemory() {
  const ratios = [];
  while (ratios.length < Number(process.env.ROUNDS ?? 6)) ratios.push(await growthOfARunner());
  report("A warm runner's memory at step 600, left alone", 'At step 60', ratios, { atMost: 1.2 });
}

const [half] = process.argv.slice(2);
if (half !== 'memory') await reportCalls();
if (half !== 'calls') await reportMemory();
cloud.stop();
await site.close();
