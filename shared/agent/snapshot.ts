import { readJson } from '../workflow/coerce.ts';

export interface SnapshotLine {
  text: string;
  role: string;
  name: string | undefined;
  /** Its own, or else that of the nearest element around it. */
  ref: string | undefined;
}

const element = /^( *)- '?(\/?\w+)(?: ("(?:\\.|[^"\\])*"))?((?: \[[^\]]*\])*)/;

/** Playwright's accessibility snapshot of a page, with `[ref=…]` marks. */
export class Snapshot {
  readonly text: string;
  readonly lines: SnapshotLine[];

  constructor(text: string) {
    this.text = text;
    const refsByDepth: (string | undefined)[] = [];
    this.lines = text.split('\n').map((line) => {
      const [, indent = '', role = '', quoted, marks = ''] = element.exec(line) ?? [];
      const depth = Math.floor(indent.length / 2);
      const ref = (refsByDepth[depth] = /\[ref=(\w+)\]/.exec(marks)?.[1] ?? refsByDepth[depth - 1]);
      // YAML doubles the apostrophes of a key that it has put in quotes.
      const name = quoted && readJson(line.startsWith(`${indent}- '`) ? quoted.replaceAll("''", "'") : quoted);
      return { text: line, role, name: typeof name === 'string' && name ? name : undefined, ref };
    });
  }

  has(ref: string): boolean {
    return this.lineOf(ref) !== undefined;
  }

  lineOf(ref: string): SnapshotLine | undefined {
    return this.lines.find((line) => line.ref === ref);
  }
}
