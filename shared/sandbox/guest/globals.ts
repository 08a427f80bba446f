// This file must be imported first, because Playwright's client needs these globals as it loads.
import { Buffer } from 'buffer';
import { AbortController, AbortSignal } from './abort.ts';
import { scriptConsole } from './console.ts';
import { defineLazily, library, withUrlClasses } from './libraries.ts';
import { addBase64Url, atob, btoa, TextDecoder, TextEncoder } from './text.ts';
import { timerGlobals } from './timers.ts';

const timeOrigin = Date.now();

addBase64Url();
Object.assign(globalThis, timerGlobals, {
  console: scriptConsole,
  performance: { timeOrigin, now: () => Date.now() - timeOrigin },
  navigator: { userAgent: 'Stepwright', platform: 'linux', language: 'en-US', languages: ['en-US'] },
  AbortController,
  AbortSignal,
  Buffer,
  TextDecoder,
  TextEncoder,
  atob,
  btoa,
});
withUrlClasses(globalThis);

const lazyGlobals = {
  blob: 'Blob File FormData',
  clone: 'DOMException structuredClone',
  events: 'CustomEvent Event EventTarget',
  matrix: 'DOMMatrix',
  response: 'Headers Response',
  'web-streams':
    'ByteLengthQueuingStrategy CompressionStream CountQueuingStrategy DecompressionStream ReadableByteStreamController ' +
    'ReadableStream ReadableStreamBYOBReader ReadableStreamBYOBRequest ReadableStreamDefaultController ' +
    'ReadableStreamDefaultReader TextDecoderStream TextEncoderStream TransformStream TransformStreamDefaultController ' +
    'WritableStream WritableStreamDefaultController WritableStreamDefaultWriter',
};
for (const [name, globals] of Object.entries(lazyGlobals))
  defineLazily(globalThis, globals.split(' '), () => library(name as keyof typeof lazyGlobals));
defineLazily(globalThis, ['crypto', 'CryptoKey'], () => library('crypto').web);
