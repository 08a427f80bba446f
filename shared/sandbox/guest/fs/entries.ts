import type { Entry } from '../../../storage/files.ts';

class FileType {
  readonly #kind: Entry['kind'];

  constructor(kind: Entry['kind']) {
    this.#kind = kind;
  }

  isFile(): boolean {
    return this.#kind === 'file';
  }

  isDirectory(): boolean {
    return this.#kind === 'directory';
  }

  isSymbolicLink(): boolean {
    return false;
  }
}

export class Dirent extends FileType {
  readonly name: string;
  readonly parentPath: string;

  constructor(kind: Entry['kind'], name: string, parentPath: string) {
    super(kind);
    this.name = name;
    this.parentPath = parentPath;
  }
}

export class Stats extends FileType {
  readonly size: number;
  readonly mode: number;

  constructor({ kind, size, modified }: Entry) {
    super(kind);
    this.size = size;
    this.mode = kind === 'file' ? 0o100644 : 0o40755;
    for (const time of ['atime', 'mtime', 'ctime', 'birthtime']) {
      Object.assign(this, { [time]: new Date(modified), [`${time}Ms`]: modified });
    }
  }
}
