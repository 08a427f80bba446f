// Node's modules that only packages can require.
export const events: unknown = require('events/');
export const path: unknown = require('path');
export const string_decoder: unknown = require('string_decoder/');
export const timers = { setTimeout, setInterval, setImmediate, clearTimeout, clearInterval, clearImmediate };
export const util: unknown = Object.assign(require('util/') as object, { TextDecoder, TextEncoder });
