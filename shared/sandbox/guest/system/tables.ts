import type { Json } from '../../../core/json.ts';
import { callHost, pathOf, type PathLike } from '../fs/calls.ts';

export const tables = {
  readTable: (path: PathLike, options: Json = {}): unknown =>
    callHost('open', { op: 'readTable', path: pathOf(path), options }),
  writeTable: (path: PathLike, table: Json = null, options: Json = {}): void =>
    void callHost('open', { op: 'writeTable', path: pathOf(path), table, options }),
};
