import { StepwrightError } from '../../core/errors.ts';
import { fileOfSourceUrl } from '../../core/source-url.ts';
import { limitMessages } from '../../sandbox/host/child-process.ts';
import type { Thrown } from '../../sandbox/messages.ts';
import { sourcePosition } from '../../workflow/bundle/built.ts';
import type { Bundle } from '../../workflow/bundle/bundle.ts';
import type { FilePosition } from '../../workflow/parse/problems.ts';
import type { Located } from '../state/node-result.ts';

const userFrame = /^ +at (?:(.*?) \()?(?:async )?((?:shared|src\/scripts)\/\S+):(\d+):(\d+)\)?$/;

/** What a script threw, placed at the innermost line of the user's own files. */
export class ScriptError extends StepwrightError implements Located {
  readonly file: string | undefined;
  readonly line: number | undefined;
  readonly scriptStack: string | undefined;

  readonly retry: boolean | undefined;
  readonly retryAfter: number | undefined;

  constructor({ name, message, stack, retry, retryAfter }: Thrown, bundle: Bundle) {
    // V8 reports only this when a buffer would pass the isolate's memory limit.
    super(name, message === 'Array buffer allocation failed' ? limitMessages.memory : message);
    this.retry = retry;
    this.retryAfter = retryAfter;
    const frames = stack
      .split('\n')
      .flatMap((text) => (text.length < 2000 ? [userFrame.exec(text) ?? []] : []))
      .flatMap(([, caller, url, line, column]) =>
        url ? [{ caller, ...positionInSource(bundle, { file: url, line: Number(line), column: Number(column) }) }] : [],
      );
    this.file = frames[0]?.file;
    this.line = frames[0]?.line;
    this.scriptStack = frames
      .map(({ caller, file, line, column }) => {
        const place = `${file}:${line}:${column}`;
        // Scripts are compiled with eval, which V8 takes for the name of their anonymous functions.
        return caller && !caller.endsWith('eval') ? `at ${caller} (${place})` : `at ${place}`;
      })
      .join('\n');
  }
}

/** Where a stack frame stands in the author's files. A sourceURL has its spaces and quotes escaped. */
export function positionInSource(bundle: Bundle, frame: FilePosition): FilePosition {
  const file = fileOfSourceUrl(frame.file);
  const { line, column } = sourcePosition(bundle, file, frame);
  return { file, line, column };
}
