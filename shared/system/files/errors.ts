import type { FileErrorCode } from '../../sandbox/messages.ts';

/** Becomes an error like Node's in the script. `hint` says what only Stepwright knows. */
export class FileError extends Error {
  readonly code: FileErrorCode;
  readonly hint: string | undefined;

  constructor(code: FileErrorCode, hint?: string) {
    super(hint ? `${code}: ${hint}` : code);
    this.code = code;
    this.hint = hint;
  }
}
