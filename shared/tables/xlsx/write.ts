// Writes a workbook of one sheet. Rows are packed as they come, since a large sheet's XML would fill the memory.
import { escapeUTF8 as escapeXml } from 'entities/escape';
import { Zip, ZipDeflate } from 'fflate';
import type { Value } from '../table.ts';
import { escapeText } from './strings.ts';

/** Excel calls a workbook damaged if a cell has more characters than this. */
const longestCell = 32_767;
const schemas = 'http://schemas.openxmlformats.org';
const spreadsheet = `${schemas}/spreadsheetml/2006/main`;
const linkTypes = `${schemas}/officeDocument/2006/relationships`;
const contentType = 'application/vnd.openxmlformats';

const linkTo = (type: string, target: string): string =>
  `<Relationships xmlns="${schemas}/package/2006/relationships">` +
  `<Relationship Id="rId1" Type="${linkTypes}/${type}" Target="${target}"/></Relationships>`;

const fixedParts = {
  '[Content_Types].xml':
    `<Types xmlns="${schemas}/package/2006/content-types">` +
    `<Default Extension="rels" ContentType="${contentType}-package.relationships+xml"/>` +
    '<Default Extension="xml" ContentType="application/xml"/>' +
    `<Override PartName="/xl/workbook.xml" ContentType="${contentType}-officedocument.spreadsheetml.sheet.main+xml"/>` +
    `<Override PartName="/xl/worksheets/sheet1.xml" ContentType="${contentType}-officedocument.spreadsheetml.worksheet+xml"/>` +
    '</Types>',
  '_rels/.rels': linkTo('officeDocument', 'xl/workbook.xml'),
  'xl/workbook.xml':
    `<workbook xmlns="${spreadsheet}" xmlns:r="${linkTypes}">` +
    '<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>',
  'xl/_rels/workbook.xml.rels': linkTo('worksheet', 'worksheets/sheet1.xml'),
};

/** Returns `A` for 0, and `AB` for 27. */
function columnName(index: number): string {
  return (index < 26 ? '' : columnName(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));
}

/** Text is stored as text, so it is never a formula, whatever it starts with. */
function cellXml(value: Value, address: string): string {
  if (value === '') return '';
  if (typeof value === 'boolean') return `<c r="${address}" t="b"><v>${Number(value)}</v></c>`;
  if (Number.isFinite(value)) return `<c r="${address}"><v>${value}</v></c>`;
  const whole = String(value);
  const text = whole.length > longestCell ? `${whole.slice(0, longestCell - 1)}…` : whole;
  const space = /^\s|\s$|\n/.test(text) ? ' xml:space="preserve"' : '';
  return `<c r="${address}" t="inlineStr"><is><t${space}>${escapeXml(escapeText(text))}</t></is></c>`;
}

function* sheetXml(chunks: Iterable<Value[][]>): Iterable<string> {
  let line = 0;
  function rowXml(row: Value[]): string {
    line++;
    return `<row r="${line}">${row.map((value, index) => cellXml(value, `${columnName(index)}${line}`)).join('')}</row>`;
  }
  yield `<worksheet xmlns="${spreadsheet}"><sheetData>`;
  for (const rows of chunks) yield rows.map(rowXml).join('');
  yield '</sheetData></worksheet>';
}

export function writeXlsx(chunks: Iterable<Value[][]>): Uint8Array {
  const packed: Uint8Array[] = [];
  const zip = new Zip((error, bytes) => {
    if (error) throw error;
    packed.push(bytes);
  });
  function add(path: string, pieces: Iterable<string>): void {
    const part = new ZipDeflate(path, { level: 3 });
    zip.add(part);
    part.push(Buffer.from('<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'));
    for (const piece of pieces) part.push(Buffer.from(piece));
    part.push(new Uint8Array(), true);
  }
  for (const [path, xml] of Object.entries(fixedParts)) add(path, [xml]);
  add('xl/worksheets/sheet1.xml', sheetXml(chunks));
  zip.end();
  return Buffer.concat(packed);
}
