// The entry point of an isolate. It is booted ahead of time, then runs one script.
import './globals.ts';
import { PlaywrightClient } from '../../playwright/guest/client.ts';
import type { Job, Receive, Send, Thrown } from '../messages.ts';
import { builtinsFor } from './builtins.ts';
import { hasBuiltAHandoff, isHandoff } from './handoff.ts';
import { connect, finish, post } from './host.ts';
import { Modules } from './modules.ts';
import { checkPlainData } from './plain-data.ts';
import { fireTimer } from './timers.ts';

const { parse } = JSON;
const playwright = new PlaywrightClient((request) => post({ type: 'browser', request }));

async function run(job: Job): Promise<void> {
  const page = await playwright.page(job.pageGuid);
  const scope = Object.assign(globalThis, { dictionary: job.dictionary, flowContext: Object.freeze(job.flowContext) });
  const script = new Modules(builtinsFor(job)).load(job.script);
  if (typeof script !== 'function') {
    throw new TypeError(`${job.script} must export a function: module.exports = async ({ page, args }) => { … }.`);
  }
  // With no inputs a script may take `page` or `{ page, args }`, and one object serves as both.
  const argument = job.args
    ? { page, args: job.args }
    : Object.defineProperties(page, { page: { value: page }, args: { value: {} } });
  const returned: unknown = await (script as (argument: object) => unknown)(argument);

  checkPlainData(returned, isHandoff(returned) ? 'handoff' : 'The return value');
  checkPlainData(scope.dictionary, 'dictionary');
  if (hasBuiltAHandoff() && !isHandoff(returned)) {
    console.warn('The script built a handoff and did not return it. Write: return asteroid.handoff({ … }).');
  }
  finish({ returned, isHandoff: isHandoff(returned), dictionary: scope.dictionary });
}

function fail(thrown: unknown): void {
  finish({ thrown: describe(thrown) });
}

function describe(thrown: unknown): Thrown {
  try {
    const { name = 'Error', message, stack = '' } = Object(thrown) as Record<string, unknown>;
    const text = message ?? (typeof thrown === 'object' ? JSON.stringify(thrown) : thrown);
    const [longestText, asText] = [100_000, String];
    return {
      name: asText(name).slice(0, 100),
      message: asText(text).slice(0, longestText),
      stack: asText(stack).slice(-longestText),
    };
  } catch {
    return { name: 'Error', message: 'The script threw a value that cannot be shown. Throw an Error.', stack: '' };
  }
}

const receive: Receive = (kind, json) => {
  try {
    const message: unknown = parse(json);
    if (kind === 'job') run(message as Job).catch(fail);
    else if (kind === 'browser') playwright.receive(message as object);
    else if (kind === 'timer') fireTimer(message as number);
    else fail(message);
  } catch (error) {
    // As in Node, an error that nothing catches ends the script.
    fail(error);
  }
};

Error.stackTraceLimit = 30;
Object.assign(globalThis, {
  __connect(send: Send): Receive {
    Reflect.deleteProperty(globalThis, '__connect');
    connect(send);
    return receive;
  },
});
