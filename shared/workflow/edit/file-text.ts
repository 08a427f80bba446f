// A file is edited with plain line endings and no byte order mark, and gets its own back when it is saved.
import { diffLines } from 'diff';
import { decodeText, lineEnding } from '../../core/text.ts';

export function plainTextOf(file: string, bytes: Buffer): string {
  return decodeText(bytes, file).replace(lineEnding, '\n');
}

/** A file can mix line endings. Each line that stays keeps its own, and a new line takes that of the line before. */
export function savedLike(file: string, bytes: Buffer, edited: string): string {
  const endings = decodeText(bytes, file).match(lineEnding) ?? [];
  let [text, line] = [bytes.toString().startsWith('\uFEFF') ? '\uFEFF' : '', 0];
  if (new Set(endings).size < 2) return text + edited.replaceAll('\n', endings[0] ?? '\n');
  for (const { value, added, removed, count } of diffLines(plainTextOf(file, bytes), edited)) {
    if (removed) line += count;
    else if (added) text += value.replaceAll('\n', endings[line - 1] ?? endings.at(-1) ?? '\n');
    else text += value.replaceAll('\n', () => endings[line++] ?? '\n');
  }
  return text;
}
