import { asText } from '../workflow/expressions/templates.ts';
import { readJson } from '../workflow/schemas/coerce.ts';

export interface SnapshotLine {
  text: string;
  depth: number;
  role: string;
  name: string | undefined;
  /** This is the text after the colon: a paragraph's text, or a field's value. */
  content: string | undefined;
  /** This is the line's own ref, or else that of its nearest ancestor. */
  ref: string | undefined;
  /** This is where the element of `ref` is, if the snapshot was taken with boxes. */
  box: string | undefined;
}

const element = /^( *)- '?(\/?\w+)(?: ("(?:\\.|[^"\\])*"))?((?: \[[^\]]*\])*)'?(?:: (.*))?/;

/** An element that a script can wait for. An empty name matches any name, and the role `text` matches any role. */
export type Marker = [role: string, name: string];

export const messageRoles = ['alert', 'alertdialog', 'dialog', 'status'];
const namedRoles = ['heading', 'button', 'textbox', 'combobox', 'checkbox', 'radio', 'tab', 'link'];
const [maxMarkers, maxNameLength] = [150, 80];

/** Playwright's accessibility snapshot of a page, with its `[ref=…]` attributes. */
export class Snapshot {
  readonly text: string;
  readonly lines: SnapshotLine[];

  constructor(text: string) {
    this.text = text;
    const refsByDepth: (string | undefined)[] = [];
    const boxesByRef = new Map<string | undefined, string | undefined>();
    this.lines = text.split('\n').map((line) => {
      const [, indent = '', role = '', quoted, marks = '', content] = element.exec(line) ?? [];
      const depth = Math.floor(indent.length / 2);
      const ref = (refsByDepth[depth] = /\[ref=(\w+)\]/.exec(marks)?.[1] ?? refsByDepth[depth - 1]);
      const [boxMark = '', box] = / \[box=([^\]]*)\]/.exec(marks) ?? [];
      if (!boxesByRef.has(ref)) boxesByRef.set(ref, box);
      // YAML doubles the apostrophes of a key that it has put in quotes.
      const name = quoted && readJson(line.startsWith(`${indent}- '`) ? quoted.replaceAll("''", "'") : quoted);
      return {
        text: line.replace(boxMark, ''),
        depth,
        role,
        name: typeof name === 'string' && name ? name : undefined,
        content: content?.startsWith('"') ? asText(readJson(content)) : content,
        ref,
        box: boxesByRef.get(ref),
      };
    });
  }

  /** Returns the elements that can identify this page, the most distinctive first. */
  get marks(): Marker[] {
    const ofRole = (role: string): SnapshotLine[] => this.lines.filter((line) => line.role === role);
    const named = (role: string): Marker[] =>
      ofRole(role).flatMap(({ name }): Marker[] => (name ? [[role, name]] : []));
    const texts = this.lines.filter(({ role }) => [...messageRoles, 'paragraph', 'generic'].includes(role));
    const all = [
      ...named('heading'),
      // Pages often keep an empty alert or status element for later messages, so only one with content counts.
      ...messageRoles
        .filter((role) => ofRole(role).some(({ text, content }) => content ?? text.endsWith(':')))
        .map((role): Marker => [role, '']),
      ...namedRoles.slice(1).flatMap((role) => named(role).slice(0, 25)),
      ...texts.flatMap(({ content }): Marker[] => (content ? [['text', content]] : [])),
    ];
    return all.filter(([, name]) => name.length <= maxNameLength).slice(0, maxMarkers);
  }

  /** Returns this snapshot with other text after the colon of these lines. */
  withContent(lines: SnapshotLine[], content: string): Snapshot {
    const replaced = (text: string): string =>
      text.slice(0, text.length - (element.exec(text)?.[5]?.length ?? 0)) + content;
    return new Snapshot(this.lines.map((line) => (lines.includes(line) ? replaced(line.text) : line.text)).join('\n'));
  }

  lineOf(ref: string): SnapshotLine | undefined {
    return this.lines.find((line) => line.ref === ref);
  }
}
