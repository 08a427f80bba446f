import type { PageInput } from '../../shared/client/index.ts';
import { delay } from './delay.ts';

const gapMs = 60;
/** A batch must fit in one of the server's records. */
const [mostInputs, mostCharacters] = [100, 20_000];
const farthestScroll = 100_000;

/** Sends a person's input in order, one request at a time. What comes meanwhile goes into the next request. */
export class InputQueue {
  readonly #send: (inputs: PageInput[]) => Promise<void>;
  readonly #onError: (error: unknown) => void;
  #waiting: PageInput[] = [];
  #sending: Promise<boolean> | undefined;

  constructor(send: (inputs: PageInput[]) => Promise<void>, onError: (error: unknown) => void) {
    this.#send = send;
    this.#onError = onError;
  }

  /** With no inputs it sends an empty request, unless one is under way. */
  add(...inputs: PageInput[]): void {
    for (const input of inputs) {
      const both = merged(this.#waiting.at(-1), input);
      if (both) this.#waiting.pop();
      this.#waiting.push(both ?? input);
    }
    this.#sending ??= this.#sendAll();
  }

  /** Resolves when nothing is left to send, with false if some input was lost on the way. */
  async drained(): Promise<boolean> {
    return this.#sending ?? true;
  }

  async #sendAll(): Promise<boolean> {
    try {
      do {
        const startedAt = performance.now();
        await this.#send(this.#nextBatch());
        await delay(gapMs, startedAt);
      } while (this.#waiting.length > 0);
      return true;
    } catch (error) {
      // Later input was meant for a page that had got the earlier input.
      this.#waiting = [];
      this.#onError(error);
      return false;
    } finally {
      this.#sending = undefined;
    }
  }

  #nextBatch(): PageInput[] {
    let characters = 0;
    const end = this.#waiting.findIndex((input, at) => {
      characters += JSON.stringify(input).length;
      return at === mostInputs || (at > 0 && characters > mostCharacters);
    });
    return this.#waiting.splice(0, end < 0 ? Infinity : end);
  }
}

/** One input that does the work of both, if there is one. */
function merged(last: PageInput | undefined, next: PageInput): PageInput | undefined {
  if (last?.type === 'move' && next.type === 'move') return next;
  if (last?.type !== 'scroll' || next.type !== 'scroll') return undefined;
  const [dx, dy] = [last.dx + next.dx, last.dy + next.dy];
  return Math.hypot(dx, dy) < farthestScroll ? { ...next, dx, dy } : undefined;
}
