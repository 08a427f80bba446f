import { LimitError } from '../core/errors.ts';
import { formatBytes, formatCount, limits } from '../core/limits.ts';
import { logLevels, type LogLevel } from '../workflow/format.ts';
import type { Flow } from './flow.ts';

/** A function that turns one script's console lines into events, up to the limit for a step. */
export function scriptLog({ events, workflow, state: { node } }: Flow): (level: LogLevel, text: string) => void {
  const written = { lines: 0, bytes: 0 };
  return (level, text) => {
    written.lines += 1;
    written.bytes += Buffer.byteLength(text);
    if (written.lines > limits.logLines || written.bytes > limits.logBytes) {
      const limit = `${formatCount(limits.logLines)} lines or ${formatBytes(limits.logBytes)}`;
      throw new LimitError(
        `The script flooded the log: it passed the limit of ${limit} for one step. Write bulk output to a file.`,
      );
    }
    if (logLevels.indexOf(level) >= logLevels.indexOf(workflow.logLevel)) events.emit(`log.${level}`, node, { text });
  };
}
