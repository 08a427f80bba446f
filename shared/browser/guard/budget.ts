import { LimitError, StepwrightError } from '../../core/errors.ts';
import { formatBytes, formatCount, limits } from '../../core/limits.ts';
import type { BrowserRequest } from '../../sandbox/messages.ts';
import type { Params } from './outgoing.ts';

type Location = BrowserRequest['metadata']['location'];

/** Limits the memory and disk space that one script's browser calls can use on the host. */
export class CallBudget {
  readonly #pending = new Map<string, { size: number; location: Location }>();
  #pendingBytes = 0;
  readonly #attached = { bytes: 0, files: 0 };

  open(id: string | undefined, size: number, location: Location): asserts id is string {
    // A second call with the same id would overwrite the first, which then could not be cancelled.
    if (!id || this.#pending.has(id))
      throw new StepwrightError('SandboxError', 'The script sent a browser call with a missing or duplicate id.');
    this.#pending.set(id, { size, location });
    this.#pendingBytes += size;
    if (this.#pending.size > limits.pendingCalls || this.#pendingBytes > limits.backlogBytes) {
      const limit = `${formatCount(limits.pendingCalls)} calls or ${formatBytes(limits.backlogBytes)}`;
      throw new LimitError(
        `The script flooded the host: its pending browser calls exceeded the limit of ${limit}. Await each call.`,
      );
    }
  }

  /** Returns false if the call has already been answered. */
  close(id: string): boolean {
    this.#pendingBytes -= this.#pending.get(id)?.size ?? 0;
    return this.#pending.delete(id);
  }

  /** The script location of the newest pending call, which shows where a stopped script was waiting. */
  get waitingAt(): Location {
    return [...this.#pending.values()].findLast(({ location }) => location)?.location;
  }

  charge(call: string, { items, binary }: Params): void {
    if (call === 'BrowserContext.createTempFiles' && Array.isArray(items))
      this.#attached.files += Math.max(items.length, 1);
    if (call === 'WritableStream.write' && typeof binary === 'string')
      this.#attached.bytes += Buffer.byteLength(binary, 'base64');
    if (this.#attached.files > limits.attachedFiles || this.#attached.bytes > limits.attachedBytes) {
      const limit = `${formatCount(limits.attachedFiles)} files or ${formatBytes(limits.attachedBytes)}`;
      throw new LimitError(
        `The files that the script attached to the page exceed the limit of ${limit} for one step. Spread them over more steps.`,
      );
    }
  }
}

export function responsesTooLarge(): LimitError {
  const limit = formatBytes(limits.scriptMemoryBytes);
  return new LimitError(
    `The responses of page.request passed the memory limit of ${limit}. Dispose of each response, or download the file.`,
  );
}
