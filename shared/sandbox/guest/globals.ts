// This file must be imported first, because Playwright's client needs these globals as it loads.
import { Buffer } from 'buffer';
import { AbortController, AbortSignal } from './abort.ts';
import { scriptConsole } from './console.ts';
import { library, withUrlClasses } from './libraries.ts';
import { addBase64Url, atob, btoa, TextDecoder, TextEncoder } from './text.ts';
import { timerGlobals } from './timers.ts';

const timeOrigin = Date.now();

addBase64Url();
Object.assign(globalThis, timerGlobals, {
  console: scriptConsole,
  performance: { timeOrigin, now: () => Date.now() - timeOrigin },
  structuredClone: (value: unknown): unknown => {
    const { serialize, deserialize } = library('clone');
    return deserialize(serialize(value));
  },
  AbortController,
  AbortSignal,
  Buffer,
  TextDecoder,
  TextEncoder,
  atob,
  btoa,
});
withUrlClasses(globalThis);
