import { LimitError } from '../../core/errors.ts';
import { jsonBytes, type Json } from '../../core/json.ts';
import { formatBytes, formatCount, KB, limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { ChatLine } from '../../sandbox/system-messages.ts';
import { asText } from '../../workflow/expressions/templates.ts';
import { logLevels, type LogLevel } from '../../workflow/parse/format.ts';
import type { StepContext } from '../context.ts';

/** Turns one script's log and chat lines into events, up to the limit for a step. */
export class ScriptOutput {
  readonly #context: StepContext;
  readonly #written = { lines: 0, bytes: 0 };

  constructor(context: StepContext) {
    this.#context = context;
  }

  log(level: LogLevel, text: string): void {
    const { events, workflow, state } = this.#context;
    this.#count(Buffer.byteLength(text));
    if (logLevels.indexOf(level) >= logLevels.indexOf(workflow.logLevel))
      events.emit({ type: `log.${level}`, node: state.node, text });
  }

  chat({ kind, text, details }: ChatLine): void {
    const { events, secrets, state } = this.#context;
    this.#count(Buffer.byteLength(text) + jsonBytes(details));
    const shown = Object.entries(secrets.mask(details)).map(([name, value]): [string, Json] => {
      const room = name === 'result' || name === 'files' ? limits.logLineBytes / 2 : KB;
      return [name, jsonBytes(value) > room ? cutText(asText(value), room) : value];
    });
    events.emit({ ...Object.fromEntries(shown), type: `chat.${kind}`, node: state.node, text });
  }

  #count(bytes: number): void {
    if (++this.#written.lines <= limits.logLines && (this.#written.bytes += bytes) <= limits.logBytes) return;
    const limit = `${formatCount(limits.logLines)} lines or ${formatBytes(limits.logBytes)}`;
    throw new LimitError(
      `The script flooded the log: it passed the limit of ${limit} for one step. Write bulk output to a file.`,
    );
  }
}
