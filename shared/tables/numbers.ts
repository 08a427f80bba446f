// Numbers as people write them.

export type DecimalMark = '.' | ',';

// Groups of two are Indian usage, as in 12,34,567.
const patterns: Record<DecimalMark, RegExp> = {
  '.': /^(?<whole>\d*|[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(?<part>\d*))?(?<power>e[+-]?\d+)?$/i,
  ',': /^(?<whole>\d*|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,(?<part>\d*))?(?<power>e[+-]?\d+)?$/i,
};
const currencyCodes = Intl.supportedValuesOf('currency').join('|');
const currency = new RegExp(`[A-Z]{0,2}\\$|\\p{Sc}|${currencyCodes}`, 'u');
const currencyAtAnEnd = new RegExp(`^([-+(]?) ?(?:${currency.source}) ?| ?(?:${currency.source})([-)]?)$`, 'u');
const negative = /^(?:-(.+)|(.+)-|\((.+)\))$/;
const fullWidth = /[！-～]/g;
const longestNumber = 400;

/** Returns the number that `text` is with this decimal mark, if it is one. */
export function parseNumber(text: string, mark: DecimalMark): number | undefined {
  if (text.length > longestNumber) return undefined;
  const signed = text
    .replace(fullWidth, (character) => character.normalize('NFKC'))
    .replace(/\s/g, ' ')
    .replace(/[−–]/, '-')
    .replace(currencyAtAnEnd, '$1$2');
  const magnitude = negative.exec(signed)?.slice(1).join('');
  const unsigned = (magnitude ?? signed.replace(/^\+/, '')).trim();
  const digits = unsigned.replace(/ ?%$/, '');
  const { whole = '', part = '', power = 'e0' } = patterns[mark].exec(digits)?.groups ?? {};
  if (whole === '' && part === '') return undefined;
  // Moving the exponent keeps 7% at 0.07, where dividing would not always be exact.
  const exponent = Number(power.slice(1)) - (digits === unsigned ? 0 : 2);
  const value = Number(`${whole.replace(/\D/g, '')}.${part}e${exponent}`);
  if (!Number.isFinite(value)) return undefined;
  return magnitude === undefined || value === 0 ? value : -value;
}
