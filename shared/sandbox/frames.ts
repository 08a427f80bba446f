// The pipes between the host and the child carry lines: a letter for the kind, then JSON.
import type { Readable } from 'node:stream';

export const toChild = { script: 'S', modules: 'M', job: 'J', browser: 'B', http: 'H' } as const;
export const toHost = { ready: 'R', post: 'P', call: 'C', outcome: 'O', overLimit: 'L', needsRestart: 'W' } as const;
export const replyDescriptor = 3;

export type ExceededLimit = 'memory' | 'message' | 'backlog';

/** Unlike node:readline, this bounds a line's length, and does not split at the U+2028 that JSON may hold. */
export function readFrames(
  stream: Readable,
  maxLength: number,
  onFrame: (kind: string, json: string) => void,
  onTooLong: () => void,
): void {
  /** This is undefined while the rest of an overlong line is skipped, so that it is not read as a frame. */
  let line: string | undefined = '';
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    chunk.split('\n').forEach((piece, index) => {
      if (index > 0) {
        if (line !== undefined) onFrame(line.charAt(0), line.slice(1));
        line = '';
      }
      if (line === undefined) return;
      line += piece;
      if (line.length <= maxLength) return;
      line = undefined;
      onTooLong();
    });
  });
}
