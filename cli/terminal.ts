// Results go to stdout, and everything else to stderr.
import { styleText } from 'node:util';

export interface JsonOption {
  json?: boolean;
}

/** Escapes control characters, because pages and scripts write much of the output and must not control the terminal. */
function escapeControls(text: string): string {
  return text
    .replace(/\r\n/g, '\n')
    .replace(/(?![\n\t])\p{Cc}/gu, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Makes a cell fit on one line of a table. */
export function oneLine(text: string, maxLength = Infinity): string {
  const line = escapeControls(text.replace(/\s+/g, ' ').trim());
  return line.length > maxLength ? `${line.slice(0, maxLength - 1).toWellFormed()}…` : line;
}

export function print(text: string): void {
  process.stdout.write(`${escapeControls(text)}\n`);
}

/** For long output: it waits for a slow reader, and returns false once the reader has gone. */
export function printPart(text: string): Promise<boolean> {
  const { promise, resolve } = Promise.withResolvers<boolean>();
  process.stdout.write(`${escapeControls(text)}\n`, (error) => resolve(!error));
  return promise;
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

const eraseLine = '\r\x1b[K';
let statusLine = '';

export function log(text: string, style?: 'red' | 'green' | 'yellow' | 'dim'): void {
  const shown = style ? styleText(style, escapeControls(text), { stream: process.stderr }) : escapeControls(text);
  process.stderr.write(`${statusLine && eraseLine}${shown}\n${statusLine}`);
}

/** Keeps a line below the log, on a terminal. An empty text removes it. */
export function setStatusLine(text: string): void {
  // A line that wraps could not be erased.
  const line = text.slice(0, (process.stderr.columns || 80) - 1);
  if (line !== statusLine) process.stderr.write(eraseLine + line);
  statusLine = line;
}

/** Commands that list data print text to a terminal and JSON to a pipe, unless --json is given. */
export function wantsJson({ json }: JsonOption): boolean {
  return json ?? !process.stdout.isTTY;
}

export function table(rows: string[][]): string {
  const widthOf = (column: number): number =>
    rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0);
  const widths = rows[0]?.map((_cell, column) => widthOf(column)) ?? [];
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

export function indent(text: string, by = '    '): string {
  return by + text.replaceAll('\n', `\n${by}`);
}

export function warn(text: string): void {
  log(text, 'yellow');
}

/** The first Ctrl-C aborts the returned signal, and the second ends the process. */
export function listenForInterruption(note: string): { signal: AbortSignal; exitCode: number } {
  const controller = new AbortController();
  const interruption = { signal: controller.signal, exitCode: 1 };
  let firstAt = Infinity;
  for (const [name, exitCode] of Object.entries({ SIGHUP: 129, SIGINT: 130, SIGTERM: 143 })) {
    process.on(name, () => {
      // Under npm one Ctrl-C arrives twice, so only a later signal counts as the second.
      if (Date.now() - firstAt > 500) process.exit(exitCode);
      if (controller.signal.aborted) return;
      firstAt = Date.now();
      interruption.exitCode = exitCode;
      log(`${note} Press Ctrl-C again to stop at once.`, 'yellow');
      controller.abort();
    });
  }
  return interruption;
}
