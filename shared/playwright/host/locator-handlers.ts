// Playwright announces a locator handler to every connection, and a client that does not know the handler reports it
// finished at once. The host's own client would do that for each handler of a script.
import { Serial } from '../../core/async.ts';
import type { Progress } from './server.ts';

interface HandlerPage {
  _locatorHandlers: Map<unknown, { resolved?: { resolve(): void } }>;
  _locatorHandlerRunningCounter: number;
  _performLocatorHandlersCheckpoint(progress: Progress): Promise<void>;
  resolveLocatorHandler(uid: unknown, remove: unknown): void;
  on(event: 'locatorhandlertriggered', listener: (uid: number) => void): void;
}

type Finish = HandlerPage['resolveLocatorHandler'];

const finishers = new WeakMap<HandlerPage, Finish>();

/** Takes note of a script's call to a page. Only such a call can end the wait for a handler. */
export function trackLocatorHandlers(object: unknown, method: string, { uid, remove }: Record<string, unknown>): void {
  const page = object as HandlerPage;
  if (method === 'registerLocatorHandler' && !finishers.has(page)) {
    finishers.set(page, takeOverFinishing(page));
    checkOneAtATime(page);
  }
  if (method === 'resolveLocatorHandlerNoReply') finishers.get(page)?.(uid, remove);
}

function takeOverFinishing(page: HandlerPage): Finish {
  const finish = page.resolveLocatorHandler.bind(page);
  page.resolveLocatorHandler = () => undefined;
  // Playwright forgets a handler that removes itself, and its action would wait for ever.
  const running = new Map<unknown, { resolve(): void } | undefined>();
  page.on('locatorhandlertriggered', (uid) => running.set(uid, page._locatorHandlers.get(uid)?.resolved));
  return (uid, remove) => {
    running.get(uid)?.resolve();
    running.delete(uid);
    finish(uid, remove);
  };
}

/** Two actions that look at the same moment would each start the handler. */
function checkOneAtATime(page: HandlerPage): void {
  const check = page._performLocatorHandlersCheckpoint.bind(page);
  const checks = new Serial();
  page._performLocatorHandlersCheckpoint = async (progress) => {
    // An action that begins while a handler runs may be the handler's own, so it must not wait.
    if (page._locatorHandlerRunningCounter === 0) await progress.race(checks.run(() => check(progress)));
  };
}
