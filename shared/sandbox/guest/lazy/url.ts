export const URL: unknown = require('core-js-pure/stable/url');
export const URLSearchParams: unknown = require('core-js-pure/stable/url-search-params');
