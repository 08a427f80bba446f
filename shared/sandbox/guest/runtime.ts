// The code that page scripts and flow scripts share. An isolate is booted ahead of time, and then runs one script.
// eslint-disable-next-line @typescript-eslint/no-restricted-imports -- Pages run it too, so it imports nothing.
import { shiftDate } from '../../core/shift-date.ts';
import type { Job, Receive, Send, Thrown } from '../messages.ts';
import type { HttpReply } from '../system-messages.ts';
import { openDictionary } from './dictionary.ts';
import { isHandoff } from './handoff.ts';
import { compiled } from './libraries.ts';
import { connect, finish, receiveUtilityReply } from './host.ts';
import { checkPlainData } from './plain-data.ts';
import { receiveHttpReply } from './system/http.ts';
import { fireTimer } from './timers.ts';

const { parse } = JSON;
let closeDictionary: ReturnType<typeof openDictionary>;

export interface Guest<J extends Job> {
  start(job: J): void;
  onBrowserMessage?(message: object): void;
}

export function serve<J extends Job>(guest: Guest<J>): void {
  const receive: Receive = (kind, json) => {
    try {
      const message: unknown = parse(json);
      if (kind === 'job') {
        const job = message as J;
        Reflect.deleteProperty(globalThis, '__compiled');
        closeDictionary = openDictionary(job);
        Object.assign(globalThis, { flowContext: Object.freeze(job.flowContext) });
        if (job.dateOffsetMs) shiftDate(job.dateOffsetMs);
        guest.start(job);
      } else if (kind === 'browser') guest.onBrowserMessage?.(message as object);
      else if (kind === 'http') receiveHttpReply(message as HttpReply);
      else if (kind === 'timer') fireTimer(message as number);
      else if (kind === 'utility') receiveUtilityReply(message as { id: number });
      else fail(message);
    } catch (error) {
      // As in Node, an error that nothing catches ends the script.
      fail(error);
    }
  };
  Error.stackTraceLimit = 30;
  Object.assign(globalThis, {
    __compiled: compiled,
    __connect(send: Send): Receive {
      Reflect.deleteProperty(globalThis, '__connect');
      connect(send);
      return receive;
    },
  });
}

/** Ends the isolate with what `script` returns or throws. */
export function finishWith(script: () => Promise<unknown>): void {
  script()
    .then((returned) => {
      checkPlainData(returned, isHandoff(returned) ? 'handoff' : 'The return value');
      finish({ returned, isHandoff: isHandoff(returned), ...closeDictionary() });
    })
    .catch(fail);
}

function fail(thrown: unknown): void {
  finish({ thrown: describe(thrown) });
}

function describe(thrown: unknown): Thrown {
  try {
    const { name = 'Error', message, stack = '', retry, retryAfter } = Object(thrown) as Record<string, unknown>;
    const text = message ?? (typeof thrown === 'object' ? JSON.stringify(thrown) : thrown);
    const [maxTextLength, asText] = [100_000, String];
    // `retryAfter` may be a string, copied from a Retry-After header.
    const isNumeric = retryAfter !== null && retryAfter !== '' && Number.isFinite(Number(retryAfter));
    return {
      name: asText(name).slice(0, 100),
      message: asText(text).slice(0, maxTextLength),
      stack: asText(stack).slice(-maxTextLength),
      retry: retry !== false,
      retryAfter: isNumeric ? Number(retryAfter) : undefined,
    };
  } catch {
    return { name: 'Error', message: 'The script threw a value that cannot be shown. Throw an Error.', stack: '' };
  }
}
