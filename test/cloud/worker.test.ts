import { expect, onTestFinished, test } from 'vitest';
import { tempFolder } from '../support/folders.ts';
import { Worker } from './offline/worker.ts';

// Node's servers close a connection that has been idle for this long, unless they are told not to.
const idleLimitMs = 6000;

test('the offline cloud gets the reply of a slow function while it is busy itself', async () => {
  const folder = tempFolder({
    'index.mjs': "export const handler = ({ ms }) => new Promise((resolve) => setTimeout(resolve, ms, 'Done'));",
  });
  const worker = new Worker({
    FunctionName: 'slow',
    FunctionArn: 'slow',
    Folder: folder,
    Handler: 'index.handler',
    Role: 'role/nobody',
    MemorySize: 512,
  });
  await worker.start({ folder, url: 'http://127.0.0.1:1' });
  onTestFinished(() => worker.kill());
  const done = { failed: false, payload: 'Done' };
  expect(await worker.invoke({ ms: 0 }, 60_000)).toEqual(done);

  // The reply arrives during the block, and Node then runs its overdue timers before it reads the reply.
  const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2000);
  setTimeout(() => setImmediate(block), idleLimitMs - 1000);
  expect(await worker.invoke({ ms: idleLimitMs - 500 }, 60_000)).toEqual(done);
});
