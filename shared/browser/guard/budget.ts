import { LimitError, StepwrightError } from '../../core/errors.ts';
import { formatBytes, formatCount, limits } from '../../core/limits.ts';
import type { BrowserRequest } from '../../sandbox/messages.ts';
import type { Params } from './outgoing.ts';

type Location = BrowserRequest['metadata']['location'];

/** Bounds what one script's browser calls cost the host, in memory and on disk. */
export class CallBudget implements Disposable {
  readonly #pending = new Map<string, { size: number; location: Location }>();
  readonly #onExcess: (error: Error) => void;
  #pendingBytes = 0;
  readonly #attached = { bytes: 0, files: 0 };
  #responseWatch: NodeJS.Timeout | undefined;

  constructor(onExcess: (error: Error) => void) {
    this.#onExcess = onExcess;
  }

  open(id: string | undefined, size: number, location: Location): asserts id is string {
    // A second call with one id would hide the first from being cancelled.
    if (!id || this.#pending.has(id))
      throw new StepwrightError('SandboxError', 'The script sent a call with a bad id.');
    this.#pending.set(id, { size, location });
    this.#pendingBytes += size;
    if (this.#pending.size > limits.pendingCalls || this.#pendingBytes > limits.backlogBytes) {
      const limit = `${formatCount(limits.pendingCalls)} calls or ${formatBytes(limits.backlogBytes)}`;
      throw new LimitError(
        `The script flooded the host: its pending browser calls passed the limit of ${limit}. Await each call.`,
      );
    }
  }

  /** False if the call has been answered already. */
  close(id: string): boolean {
    this.#pendingBytes -= this.#pending.get(id)?.size ?? 0;
    return this.#pending.delete(id);
  }

  /** The line that a stopped script was waiting on. */
  get waitingAt(): Location {
    return [...this.#pending.values()].findLast(({ location }) => location)?.location;
  }

  charge(call: string, { items, binary }: Params): void {
    if (call === 'APIRequestContext.fetch') this.#watchResponses();
    if (call === 'BrowserContext.createTempFiles' && Array.isArray(items))
      this.#attached.files += Math.max(items.length, 1);
    if (call === 'WritableStream.write' && typeof binary === 'string')
      this.#attached.bytes += Buffer.byteLength(binary, 'base64');
    if (this.#attached.files > limits.attachedFiles || this.#attached.bytes > limits.attachedBytes) {
      const limit = `${formatCount(limits.attachedFiles)} files or ${formatBytes(limits.attachedBytes)}`;
      throw new LimitError(
        `The script passed the limit of ${limit} given to the page in one step. Spread them over more steps.`,
      );
    }
  }

  [Symbol.dispose](): void {
    clearInterval(this.#responseWatch);
  }

  /** `page.request` keeps whole responses in this process, and has no limit of its own. */
  #watchResponses(): void {
    if (this.#responseWatch) return;
    const before = process.memoryUsage().arrayBuffers;
    this.#responseWatch = setInterval(() => {
      if (process.memoryUsage().arrayBuffers - before <= limits.scriptMemoryBytes) return;
      const limit = formatBytes(limits.scriptMemoryBytes);
      this.#onExcess(
        new LimitError(
          `The responses of page.request passed the memory limit of ${limit}. Dispose of each, or download the file.`,
        ),
      );
    }, 50);
  }
}
