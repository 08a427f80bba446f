// A spreadsheet program runs a CSV cell that starts like a formula, unless an apostrophe comes first.

// Text that already has such an apostrophe gets another, so that reading gives back exactly what was written.
const formula = /^'*\s*[=+\-@＝＋－＠]/;
const negativeNumber = /^-\d[\d.,]*(e[+-]?\d+)?$/i;

export function escapeFormula(text: string): string {
  return formula.test(text) && !negativeNumber.test(text) ? `'${text}` : text;
}

export function unescapeFormula(text: string): string {
  if (text.startsWith("'") && formula.test(text)) return text.slice(1);
  // Exports write ="007" so that Excel keeps the zeros.
  return /^="([^"]*)"$/.exec(text)?.[1] ?? text;
}
