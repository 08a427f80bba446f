// The entry point of a page script's isolate.
import '../../sandbox/guest/globals.ts';
import { PlaywrightClient } from './client.ts';
import { testing } from './testing.ts';
import type { PageJob } from '../../sandbox/messages.ts';
import { builtinsFor } from '../../sandbox/guest/builtins.ts';
import { hasCreatedHandoff, isHandoff } from '../../sandbox/guest/handoff.ts';
import { post } from '../../sandbox/guest/host.ts';
import { Modules } from '../../sandbox/guest/modules.ts';
import { finishWith, serve } from '../../sandbox/guest/runtime.ts';

const playwright = new PlaywrightClient((request) => post({ type: 'browser', request }));

async function run(job: PageJob): Promise<unknown> {
  const page = await playwright.page(job.pageGuid);
  const exported = new Modules(builtinsFor(job, testing)).load(job.script);
  const script = typeof exported === 'function' ? exported : (exported as { default?: unknown } | null)?.default;
  if (typeof script !== 'function') {
    throw new TypeError(
      `${job.script} must export a function: module.exports = async ({ page, args }) => { … }, or export default.`,
    );
  }
  // On a node without inputs, a script may take `page` or `{ page, args }`, so one object serves as both.
  const argument = job.args
    ? { page, args: job.args }
    : Object.defineProperties(page, {
        page: { value: page },
        args: { value: job.item === undefined ? {} : { item: job.item } },
      });
  const returned: unknown = await (script as (argument: object) => unknown)(argument);
  if (hasCreatedHandoff() && !isHandoff(returned)) {
    console.warn('The script built a handoff and did not return it. Write: return asteroid.handoff({ … }).');
  }
  return returned;
}

serve<PageJob>({
  start: (job) => finishWith(() => run(job)),
  onBrowserMessage: (message) => playwright.receive(message),
});
