import { strToU8, zipSync } from 'fflate';
import { readTable } from '../../shared/tables/read.ts';

export const readText = (text, options = {}, name = 'in.csv') => readTable(Buffer.from(text), name, options);
export const valuesOf = ({ rows }) => rows.map(({ values }) => values);

/** Reads `cells` as one column of this type, and gives each cell's value or problem. */
export async function readColumn(type, cells, options = {}) {
  const { rows } = await readText(['a', ...cells].join('\n'), { columns: { a: type }, ...options }, 'in.tsv');
  return rows.map(({ values, problem }) => problem ?? values.a);
}

/** A workbook with the XML of each sheet's rows, and of its shared texts. Its tags have a prefix, as .NET writes them. */
export function workbookOf(sheets, strings = '') {
  const names = Object.keys(sheets);
  const link = (id, type, target) => `<Relationship Id="${id}" Type="http://example/${type}" Target="${target}"/>`;
  const links = names.map((_, index) => link(`s${index}`, 'worksheet', `/xl/${index}.xml`));
  const tags = names.map((name, index) => `<x:sheet name="${name}" rel:id="s${index}"/>`);
  const parts = {
    '_rels/.rels': `<Relationships>${link('w', 'officeDocument', 'xl/workbook.xml')}</Relationships>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${links.join('')}${link('t', 'sharedStrings', 't.xml')}</Relationships>`,
    'xl/workbook.xml': `<x:workbook><x:sheets>${tags.join('')}</x:sheets></x:workbook>`,
    'xl/t.xml': `\ufeff<?xml version="1.0"?><sst>${strings}</sst>`,
    ...Object.fromEntries(
      names.map((name, index) => [`xl/${index}.xml`, `<x:sheetData>${sheets[name]}</x:sheetData>`]),
    ),
  };
  return zipSync(Object.fromEntries(Object.entries(parts).map(([path, xml]) => [path, strToU8(xml)])), { level: 1 });
}

export const rowOf = (...texts) =>
  `<x:row>${texts.map((text) => `<x:c t="inlineStr"><x:is><x:t>${text}</x:t></x:is></x:c>`).join('')}</x:row>`;
