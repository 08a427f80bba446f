import type { FileErrorCode } from '../../sandbox/messages.ts';

/** The script receives this as a Node-style file error. `hint` explains a rule that is specific to Stepwright. */
export class FileError extends Error {
  readonly code: FileErrorCode;
  readonly hint: string | undefined;

  constructor(code: FileErrorCode, hint?: string) {
    super(hint ? `${code}: ${hint}` : code);
    this.code = code;
    this.hint = hint;
  }
}
