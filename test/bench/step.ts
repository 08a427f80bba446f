// One flow-script step, beside the least that any sandboxed, durable step must do.
import assert from 'node:assert/strict';
import { DatabaseSync } from 'node:sqlite';
import ivm from 'isolated-vm';
import { msForAFlowStep, newHome } from './local.ts';
import { compare, scratchFolder, timed } from './report.ts';

const steps = 500;

const database = new DatabaseSync(`${scratchFolder()}/floor.db`);
database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE state (id PRIMARY KEY, value)');
const write = database.prepare('INSERT OR REPLACE INTO state VALUES (1, ?)');

function floor() {
  let count = 0;
  for (let step = 0; step < steps; step++) {
    const isolate = new ivm.Isolate({ memoryLimit: 512 });
    count = isolate.createContextSync().evalSync(`${count} + 1`);
    isolate.dispose();
    write.run(JSON.stringify({ count }));
  }
  assert.equal(count, steps);
}

using home = await newHome();
const sides = { stepwright: () => msForAFlowStep(home, steps), floor: async () => (await timed(floor)) / steps };
await compare('One flow-script step', 'A fresh isolate and one synced write', sides, { atMost: 1.5 });
