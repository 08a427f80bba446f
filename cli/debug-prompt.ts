// The prompt of `run --debug`. It reads lines, from a terminal or from a pipe.
import { createInterface, type Interface } from 'node:readline';
import { abortable, Serial } from '../shared/core/async.ts';
import { asError, Stop } from '../shared/core/errors.ts';
import type { Debugger, PausedStep } from '../shared/engine/state/services.ts';
import { loadWorkflow } from './load-workflow.ts';
import { describeError } from './progress.ts';
import { hasTerminal } from './prompt.ts';
import { indent, log, warn } from './terminal.ts';

const help = `Type a snippet, such as: await page.getByRole('button').allInnerTexts()
  .snapshot  show the page
  .retry     run the node again, from the files now on disk. This repeats its earlier actions
  .continue  handle the failure as a normal run would`;

export class DebugPrompt implements Debugger, Disposable {
  readonly #folder: string;
  /** Several branches can fail at the same time, so their pauses are queued. */
  readonly #queue = new Serial();
  #input: { reader: Interface; lines: AsyncIterator<string> } | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  pause(paused: PausedStep): Promise<'again' | 'onward'> {
    return this.#queue.run(async () => {
      warn(`${indent(describeError(paused.error))}\nPaused at ${paused.error.node}.`);
      log(help, 'dim');
      try {
        for (;;) {
          const choice = await this.#handleLine(await abortable(this.#nextLine(), paused.signal), paused);
          if (choice) return choice;
        }
      } finally {
        // A question may need the terminal next. A pipe stays open, to keep its lines for the next pause.
        if (process.stdin.isTTY) this[Symbol.dispose]();
      }
    });
  }

  [Symbol.dispose](): void {
    this.#input?.reader.close();
    this.#input = undefined;
  }

  async #nextLine(): Promise<string> {
    if (!this.#input) {
      const reader = createInterface({
        input: process.stdin,
        output: process.stderr,
        terminal: hasTerminal,
        prompt: 'debug> ',
      });
      // The terminal is in raw mode, where Ctrl-C sends no signal by itself.
      reader.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
      this.#input = { reader, lines: reader[Symbol.asyncIterator]() };
    }
    if (hasTerminal) this.#input.reader.prompt();
    const line = await this.#input.lines.next();
    return line.done ? '.continue' : line.value.trim();
  }

  async #retry(paused: PausedStep): Promise<'again' | undefined> {
    const { bundle } = loadWorkflow(this.#folder);
    const key = paused.keyAtRisk();
    if (key !== undefined) {
      warn(`This step has already acted under the once key "${key}", so running it again can submit twice.`);
      warn('Check on the site what it did. Type "yes" to free the key and run the step again.');
      if ((await abortable(this.#nextLine(), paused.signal)).toLowerCase() !== 'yes') {
        log('The step was not run again. The run is still paused.');
        return undefined;
      }
    }
    await paused.useFiles(bundle);
    return 'again';
  }

  async #handleLine(line: string, paused: PausedStep): Promise<'again' | 'onward' | undefined> {
    try {
      if (line === '.continue') return 'onward';
      if (line === '.retry') return await this.#retry(paused);
      if (line === '.snapshot') log(await paused.snapshot());
      else if (line.startsWith('.')) log(help, 'dim');
      else if (line) {
        const { text, hasFailed } = await paused.run(line);
        log(text, hasFailed ? 'red' : undefined);
      }
    } catch (thrown) {
      if (thrown instanceof Stop) throw thrown;
      log(asError(thrown).message, 'red');
    }
    return undefined;
  }
}
