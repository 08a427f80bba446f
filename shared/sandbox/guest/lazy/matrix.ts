// pdf.js needs this class as it loads.
export { default as DOMMatrix } from '@thednp/dommatrix';
