import type { BrowserRequest } from '../../sandbox/messages.ts';

const reads = /^(is[A-Z]|query|inner|text|input|get|wait|aria|content|title|expect|screenshot|boundingBox)/;
const spokenOf = new Set(['Frame', 'Page', 'ElementHandle', 'APIRequestContext', 'Dialog']);
const kept = 200;

export interface TrailCall {
  method: string;
  selector: string | undefined;
  /** Its address, text or key. Credentials are placeholders here. */
  value: string | undefined;

  end: 'done' | 'failed' | 'cut off';
}

/** What a script has done, for a model that takes over from it. */
export class Trail {
  /** The requests that can have changed something, each as its method and address. */
  readonly sent: string[] = [];
  readonly #calls = new Map<string, TrailCall>();
  #dropped = 0;

  get calls(): TrailCall[] {
    return [...this.#calls.values()];
  }

  /** How many calls and requests were too many to keep. */
  get dropped(): number {
    return this.#dropped;
  }

  begin(id: string, type: string, { method, params }: BrowserRequest): void {
    if (!spokenOf.has(type) || method === 'updateSubscription') return;
    const { selector, url, value, text, key, expression, options } = params;
    const shown = (given: unknown): string | undefined => (typeof given === 'string' ? given.slice(0, 500) : undefined);
    const detail =
      url ?? value ?? text ?? key ?? expression ?? (options === undefined ? undefined : JSON.stringify(options));
    this.#calls.set(id, {
      method,
      selector: shown(selector),
      value: shown(detail),

      end: 'cut off',
    });
    if (this.#calls.size <= kept) return;
    // A call that only looked is the first to go.
    const [oldest = ''] =
      this.#calls.entries().find(([, call]) => reads.test(call.method)) ?? this.#calls.entries().next().value ?? [];
    this.#calls.delete(oldest);
    this.#dropped++;
  }

  end(id: string, hasFailed: boolean): void {
    const call = this.#calls.get(id);
    if (call) call.end = hasFailed ? 'failed' : 'done';
  }

  noteRequest(method: string, url: string): void {
    if (isHarmless(method) || this.sent.push(`${method} ${url}`) <= kept) return;
    this.sent.shift();
    this.#dropped++;
  }
}

export function isHarmless(method: string): boolean {
  return ['GET', 'HEAD', 'OPTIONS'].includes(method);
}
