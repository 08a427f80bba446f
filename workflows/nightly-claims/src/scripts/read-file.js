import Papa from 'papaparse';
import Files from 'system/files';

const columns = ['id', 'member', 'date', 'amount'];

/**
 * Puts the file's rows in `dictionary.rows`. A row that cannot be filed gets its result immediately.
 * @type {import('stepwright').Exec<'file' | 'encoding'>}
 */
export const exec = ({ file, encoding }) => {
  const text = decode(Files.readFileSync(`uploads/${file}`), encoding).replace(/^sep=.(\r\n?|\n)/, '');
  const { data, meta, errors } = Papa.parse(text, {
    header: true,
    skipEmptyLines: 'greedy',
    transformHeader: (name) => name.trim().toLowerCase(),
  });
  const missing = columns.filter((name) => !meta.fields?.includes(name));
  if (missing.length > 0)
    throw new Error(`${file} has no column ${missing.join(', ')}. Its first row must name ${columns.join(', ')}.`);
  const open = errors.find(({ type }) => type === 'Quotes');
  if (open)
    throw new Error(`${file} has a quote that is not closed, and the rows after it cannot be told apart. Correct it.`);

  const seen = new Set();
  dictionary.rows = data.map((/** @type {any} */ cells) => {
    const [id, member, date, amount] = columns.map((name) => (cells[name] ?? '').trim().normalize());
    const row = { id, member, date: isoDate(date) ?? date, amount: decimal(amount) ?? amount };
    const reason =
      (cells.__parsed_extra?.join('') && 'The row has more cells than there are columns.') ||
      ((!id || !member) && 'The id or the member is empty.') ||
      (!isoDate(date) && 'The date must be written as 2026-01-31 or 31.01.2026.') ||
      (!decimal(amount) && 'The amount must be written as 1234.50 or 1234,50.') ||
      (seen.has(id) && 'An earlier row has this id.');
    if (!reason) seen.add(id);
    return reason ? { ...row, result: { status: 'rejected', reason } } : row;
  });
};

/** @type {(bytes: Uint8Array, encoding: string) => string} */
function decode(bytes, encoding) {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(
      `The file is not ${encoding}. If Excel saved it as plain CSV, set the input encoding to windows-1252.`,
      { cause },
    );
  }
}

/** @param {string} text */
function isoDate(text) {
  const iso = text.replace(/^(\d\d)\.(\d\d)\.(\d{4})$/, '$3-$2-$1');
  return new Date(iso).toJSON()?.slice(0, 10) === iso ? iso : undefined;
}

/** @param {string} text */
function decimal(text) {
  return /^\d{1,9}([.,]\d{1,2})?$/.test(text) ? Number(text.replace(',', '.')).toFixed(2) : undefined;
}
