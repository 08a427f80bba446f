// Each fault strikes at the second claim. The run must end, say so, leave no process, and not file that claim again.
import { expect, test } from 'vitest';
import { browserOf, descendantsOf, isAlive, sandboxOf, signal } from '../support/processes.ts';
import { startFiling } from './filing.ts';

const brokenOff = (type) => (_pid, response) => {
  response.writeHead(200, { 'content-type': type, 'content-length': 1e6 }).write('<p>'.repeat(2000));
  return true;
};
const timedOut = { status: 'cancelled', reason: 'script_failed', error: { node: 'b', name: 'TimeoutError' } };
const faults = {
  'a site that never answers the submit': ['/submit', () => true, timedOut],
  'a download that stops halfway': ['/receipt', brokenOff('application/octet-stream'), timedOut],
  'a sandbox that freezes': ['/submit', (pid) => signal(sandboxOf(pid).pid, 'SIGSTOP'), timedOut],
  'a Chromium that freezes': [
    '/submit',
    (pid) => signal(browserOf(pid).pid, 'SIGSTOP'),
    { status: 'failed', reason: 'interrupted', error: { node: 'b' } },
  ],
  'a page whose process is killed': [
    '/submit',
    (pid) => {
      for (const each of descendantsOf(pid)) if (each.command.includes('--type=renderer')) signal(each.pid, 'SIGKILL');
      return true;
    },
    { ok: false, error: { node: 'b' } },
  ],
};

test.for(Object.keys(faults))('%s', async (name) => {
  const [where, strike, ending] = faults[name];
  let children;
  const run = await startFiling(
    (path, claim, response) => {
      if (path !== where || claim !== 'b') return false;
      children = descendantsOf(run.child.pid);
      return strike(run.child.pid, response);
    },
    { node: { timeout: '15s' } },
  );
  expect((await run.done).json).toMatchObject(ending);
  expect(run.filed()).toEqual(['a', 'b']);
  await expect.poll(() => children.filter(isAlive)).toEqual([]);
});
