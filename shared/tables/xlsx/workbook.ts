// What a workbook's sheets have in common: their names, their texts and their number formats.
import { posix } from 'node:path';
import { checkSize } from '../size.ts';
import type { Archive } from './archive.ts';
import { RichText } from './strings.ts';

export interface Sheet {
  name: string;
  path: string;
  isHidden: boolean;
}

export interface Workbook {
  archive: Archive;
  sheets: Sheet[];
  strings: string[];
  /** The number format of each style, or undefined for General. */
  formats: (string | undefined)[];
  /** Old versions of Excel for Mac count days from 1904. */
  countsFrom1904: boolean;
}

interface Link {
  id: string | undefined;
  type: string;
  path: string;
}

const numbered = (first: number, formats: string[]): [number, string][] =>
  formats.map((format, index) => [first + index, format]);
const isoDate = 'yyyy-mm-dd';

/** A file gives only the number of these. Where Excel shows a date as the reader's country does, it is ISO here. */
const builtInFormats = [
  ...numbered(1, ['0', '0.00', '#,##0', '#,##0.00']),
  ...numbered(9, ['0%', '0.00%', '0.00E+00', '# ?/?', '# ??/??', isoDate, 'd-mmm-yy', 'd-mmm', 'mmm-yy']),
  ...numbered(18, ['h:mm AM/PM', 'h:mm:ss AM/PM', 'h:mm', 'h:mm:ss', `${isoDate} hh:mm`]),
  ...numbered(37, ['#,##0;(#,##0)', '#,##0;(#,##0)', '#,##0.00;(#,##0.00)', '#,##0.00;(#,##0.00)']),
  ...numbered(45, ['mm:ss', '[h]:mm:ss', 'mm:ss.0', '##0.0E+0']),
  ...[27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58].flatMap((id) => numbered(id, [isoDate])),
];

async function linksOf(archive: Archive, part: string): Promise<Link[]> {
  const { dir, base } = posix.parse(part);
  const links: Link[] = [];
  await archive.parse(posix.join(dir, '_rels', `${base}.rels`), {
    open(name, attribute) {
      if (name !== 'Relationship') return;
      const path = posix.resolve('/', dir, attribute('Target') ?? '').slice(1);
      links.push({ id: attribute('Id'), type: posix.basename(attribute('Type') ?? ''), path });
    },
  });
  return links;
}

async function readStrings(archive: Archive, path: string): Promise<string[]> {
  const strings: string[] = [];
  const richText = new RichText();
  await archive.parse(path, {
    open: (name) => richText.open(name),
    close(name, text) {
      if (name === 'si') checkSize(archive.fileName, 0, strings.push(richText.take()));
      else richText.close(name, text);
    },
  });
  return strings;
}

async function readFormats(archive: Archive, path: string): Promise<Workbook['formats']> {
  const codes = new Map<number, string | undefined>(builtInFormats);
  const formats: Workbook['formats'] = [];
  let isInCellStyles = false;
  await archive.parse(path, {
    open(name, attribute) {
      if (name === 'numFmt') codes.set(Number(attribute('numFmtId')), attribute('formatCode'));
      else if (name === 'cellXfs') isInCellStyles = true;
      else if (name === 'xf' && isInCellStyles) formats.push(codes.get(Number(attribute('numFmtId'))));
    },
    close(name) {
      if (name === 'cellXfs') isInCellStyles = false;
    },
  });
  return formats.map((format) => (/^(general|@|)$/i.test(format ?? '') ? undefined : format));
}

export async function openWorkbook(archive: Archive): Promise<Workbook> {
  const main = (await linksOf(archive, '')).find(({ type }) => type === 'officeDocument');
  if (!main?.path.endsWith('.xml')) throw new Error('it has no workbook in XML');
  const links = await linksOf(archive, main.path);
  const sheetPaths = new Map(links.filter(({ type }) => type === 'worksheet').map(({ id, path }) => [id, path]));
  const sheets: Sheet[] = [];
  let countsFrom1904 = false;
  await archive.parse(main.path, {
    open(name, attribute) {
      if (name === 'workbookPr') countsFrom1904 ||= ['1', 'true'].includes(attribute('date1904') ?? '');
      const path = name === 'sheet' && sheetPaths.get(attribute(':id'));
      if (path)
        sheets.push({ name: attribute('name') ?? '', path, isHidden: /hidden/i.test(attribute('state') ?? '') });
    },
  });
  if (sheets.length === 0) throw new Error('it has no sheets');
  const [strings, styles] = ['sharedStrings', 'styles'].map((wanted) => links.find(({ type }) => type === wanted));
  return {
    archive,
    sheets,
    strings: strings ? await readStrings(archive, strings.path) : [],
    formats: styles ? await readFormats(archive, styles.path) : [],
    countsFrom1904,
  };
}
