import { isUtf8 } from 'node:buffer';
import { structuredPatch } from 'diff';
import type { FileChange, VersionDiff } from '../../contract/versions.ts';
import { MB } from '../../core/limits.ts';
import { sourceFilesOf } from '../../workflow/bundle/built.ts';
import { versionOf, type Bundle } from '../../workflow/bundle/bundle.ts';

/** These keep a comparison quick, and its reply within what API Gateway can send. */
const [maxChangedLines, maxPatchLength, maxMs] = [5000, MB, 10_000];

export function changedPaths(from: Bundle, to: Bundle): string[] {
  const [before, after] = [sourceFilesOf(from), sourceFilesOf(to)];
  const isSame = (path: string): boolean => {
    const [old, next] = [before.get(path), after.get(path)];
    return old !== undefined && next !== undefined && old.equals(next);
  };
  return [...new Set([...before.keys(), ...after.keys()])].filter((path) => !isSame(path)).sort();
}

export function compareVersions(from: Bundle, to: Bundle): VersionDiff {
  const room = { length: maxPatchLength, until: Date.now() + maxMs };
  const files = changedPaths(from, to).map((path): FileChange => {
    const [before, after] = [from.files.get(path), to.files.get(path)];
    const shown = patchOf(before ?? Buffer.alloc(0), after ?? Buffer.alloc(0), room);
    room.length -= shown.patch?.length ?? 0;
    return { path, change: !before ? 'added' : !after ? 'removed' : 'changed', ...shown };
  });
  return { from: versionOf(from), to: versionOf(to), files };
}

function patchOf(
  before: Buffer,
  after: Buffer,
  room: { length: number; until: number },
): Pick<FileChange, 'patch' | 'note'> {
  if ([before, after].some((bytes) => !isUtf8(bytes) || bytes.includes(0)))
    return { patch: null, note: 'It is not UTF-8 text.' };
  const options = {
    context: 3,
    stripTrailingCr: true,
    maxEditLength: maxChangedLines,
    timeout: room.until - Date.now(),
  };
  const decoder = new TextDecoder();
  const hunks = structuredPatch('', '', decoder.decode(before), decoder.decode(after), '', '', options)?.hunks;
  if (hunks?.length === 0)
    return { patch: null, note: before.equals(after) ? 'It is empty.' : 'Only its line endings or its BOM differ.' };
  const patch = hunks
    ?.flatMap((hunk) => [
      `@@ -${rangeOf(hunk.oldStart, hunk.oldLines)} +${rangeOf(hunk.newStart, hunk.newLines)} @@`,
      ...hunk.lines,
    ])
    .join('\n');
  if (patch !== undefined && patch.length <= room.length) return { patch, note: null };
  return {
    patch: null,
    note: 'The difference is too large to show. Copy both versions to folders, and compare those.',
  };
}

/** A unified diff names an empty range by the line before it. */
function rangeOf(start: number, lines: number): string {
  return `${lines === 0 ? start - 1 : start},${lines}`;
}
