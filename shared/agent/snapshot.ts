import { asText } from '../workflow/expressions/templates.ts';
import { readJson } from '../workflow/schemas/coerce.ts';

export interface SnapshotLine {
  text: string;
  role: string;
  name: string | undefined;
  /** What follows its colon: a paragraph's text, or a field's value. */
  content: string | undefined;
  /** Its own, or else that of the nearest element around it. */
  ref: string | undefined;
}

const element = /^( *)- '?(\/?\w+)(?: ("(?:\\.|[^"\\])*"))?((?: \[[^\]]*\])*)'?(?:: (.*))?/;

/** Something that a script can wait for. With no name it is any element of that role, and the role `text` is any element. */
export type Mark = [role: string, name: string];

const announcements = ['alert', 'alertdialog', 'dialog', 'status'];
const namedRoles = ['heading', 'button', 'textbox', 'combobox', 'checkbox', 'radio', 'tab', 'link'];
const [mostMarks, longestName] = [150, 80];

/** Playwright's accessibility snapshot of a page, with `[ref=…]` marks. */
export class Snapshot {
  readonly text: string;
  readonly lines: SnapshotLine[];

  constructor(text: string) {
    this.text = text;
    const refsByDepth: (string | undefined)[] = [];
    this.lines = text.split('\n').map((line) => {
      const [, indent = '', role = '', quoted, marks = '', content] = element.exec(line) ?? [];
      const depth = Math.floor(indent.length / 2);
      const ref = (refsByDepth[depth] = /\[ref=(\w+)\]/.exec(marks)?.[1] ?? refsByDepth[depth - 1]);
      // YAML doubles the apostrophes of a key that it has put in quotes.
      const name = quoted && readJson(line.startsWith(`${indent}- '`) ? quoted.replaceAll("''", "'") : quoted);
      return {
        text: line,
        role,
        name: typeof name === 'string' && name ? name : undefined,
        content: content?.startsWith('"') ? asText(readJson(content)) : content,
        ref,
      };
    });
  }

  /** The most telling first. */
  get marks(): Mark[] {
    const ofRole = (role: string): SnapshotLine[] => this.lines.filter((line) => line.role === role);
    const named = (role: string): Mark[] => ofRole(role).flatMap(({ name }): Mark[] => (name ? [[role, name]] : []));
    const texts = this.lines.filter(({ role }) => [...announcements, 'paragraph', 'generic'].includes(role));
    const all = [
      ...named('heading'),
      // A page keeps an empty one ready for its next message.
      ...announcements
        .filter((role) => ofRole(role).some(({ text, content }) => content ?? text.endsWith(':')))
        .map((role): Mark => [role, '']),
      ...namedRoles.slice(1).flatMap((role) => named(role).slice(0, 25)),
      ...texts.flatMap(({ content }): Mark[] => (content ? [['text', content]] : [])),
    ];
    return all.filter(([, name]) => name.length <= longestName).slice(0, mostMarks);
  }

  lineOf(ref: string): SnapshotLine | undefined {
    return this.lines.find((line) => line.ref === ref);
  }
}
