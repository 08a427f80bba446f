// A workbook is a zip file of XML parts. They are unpacked as they are parsed, and never held whole.
import { decodeXML } from 'entities/decode';
import { Parser } from 'saxen';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import { InputError } from '../../core/errors.ts';
import { formatBytes, limits, MB } from '../../core/limits.ts';

/** A name such as `:id` stands for that attribute with any prefix. */
export type Attribute = (name: string) => string | undefined;

/** Names come without their namespace's prefix, which differs from one program to the next. */
export interface XmlHandlers {
  open?(name: string, attribute: Attribute): void;
  /** `text` is what came since the last tag. */
  close?(name: string, text: string): void;
  isDone?(): boolean;
}

/** Far more than a cell can hold. The parser searches an unfinished text again for each chunk. */
const longestText = MB;

const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

function attributeReader(read: () => Record<string, string>): Attribute {
  return (name) => {
    const all = read();
    const value = name.startsWith(':') ? Object.entries(all).find(([key]) => key.endsWith(name))?.[1] : all[name];
    return value && decodeXML(value);
  };
}

export class Archive {
  readonly fileName: string;
  readonly #zip: ZipFile;
  readonly #entries: Map<string, Entry>;
  #unpacked = 0;

  private constructor(fileName: string, zip: ZipFile, entries: Entry[]) {
    this.fileName = fileName;
    this.#zip = zip;
    this.#entries = new Map(entries.map((entry) => [entry.fileName.toLowerCase(), entry]));
  }

  static async open(bytes: Uint8Array, fileName: string): Promise<Archive> {
    const zip = await yauzl.fromBufferPromise(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
    return new Archive(fileName, zip, await Array.fromAsync(zip.eachEntry()));
  }

  /** Counts bytes against the limit on what a small file may expand to. */
  spend(bytes: number): void {
    if ((this.#unpacked += bytes) <= limits.unpackedTableBytes) return;
    throw new InputError(
      `${this.fileName} unpacks to more than ${formatBytes(limits.unpackedTableBytes)}. Split it, or save the sheet as CSV.`,
    );
  }

  async parse(path: string, handlers: XmlHandlers): Promise<void> {
    const entry = this.#entries.get(path.toLowerCase());
    if (!entry) throw new Error(`it has no ${path}`);
    let text = '';
    let sinceLastTag = 0;
    const parser = new Parser()
      .on('text', (value) => (text += decodeXML(value)))
      .on('cdata', (value) => (text += value))
      .on('openTag', (name, attributes) => {
        handlers.open?.(localName(name), attributeReader(attributes));
        text = '';
        sinceLastTag = 0;
      })
      .on('closeTag', (name) => handlers.close?.(localName(name), text));

    const stream = await this.#zip.openReadStreamPromise(entry);
    for await (const chunk of stream.setEncoding('utf8') as AsyncIterable<string>) {
      this.spend(Buffer.byteLength(chunk));
      if ((sinceLastTag += chunk.length) > longestText) throw new Error(`${path} has a text too long for a cell`);
      parser.write(chunk);
      if (handlers.isDone?.()) return;
    }
    parser.end();
  }
}
