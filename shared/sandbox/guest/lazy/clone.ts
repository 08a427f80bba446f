// core-js's own entry point for structuredClone would clone each Map and Set into a class of its own.
export const DOMException: unknown = require('core-js-pure/stable/dom-exception');
require('core-js-pure/modules/web.structured-clone');
export const { structuredClone } = require('core-js-pure/internals/path') as { structuredClone: unknown };
