import { isSafeMethod } from '../../network/submits.ts';
import type { BrowserRequest } from '../../sandbox/messages.ts';

const readOnlyMethods = /^(is[A-Z]|query|inner|text|input|get|wait|aria|content|title|expect|screenshot|boundingBox)/;
const recordedTypes = new Set(['Frame', 'Page', 'ElementHandle', 'APIRequestContext', 'Dialog']);
const maxEntries = 200;

export interface RecordedCall {
  method: string;
  selector: string | undefined;
  /** The call's URL, text or key. Credentials appear as placeholders. */
  value: string | undefined;
  end: 'done' | 'failed' | 'cut off';
}

/** Records a script's browser calls and requests, for the model that takes over when the script fails. */
export class CallHistory {
  /** The requests that may have changed something, each as its method and URL. */
  readonly sent: string[] = [];
  readonly #calls = new Map<string, RecordedCall>();
  #dropped = 0;

  get calls(): RecordedCall[] {
    return [...this.#calls.values()];
  }

  /** How many calls and requests were dropped because there were too many. */
  get dropped(): number {
    return this.#dropped;
  }

  begin(id: string, type: string, { method, params }: BrowserRequest): void {
    if (!recordedTypes.has(type) || method === 'updateSubscription') return;
    const { selector, url, value, text, key, expression, options } = params;
    const truncate = (given: unknown): string | undefined =>
      typeof given === 'string' ? given.slice(0, 500) : undefined;
    const detail =
      url ?? value ?? text ?? key ?? expression ?? (options === undefined ? undefined : JSON.stringify(options));
    this.#calls.set(id, { method, selector: truncate(selector), value: truncate(detail), end: 'cut off' });
    if (this.#calls.size <= maxEntries) return;
    // The oldest read-only call is dropped first.
    const [oldest = ''] =
      this.#calls.entries().find(([, call]) => readOnlyMethods.test(call.method)) ??
      this.#calls.entries().next().value ??
      [];
    this.#calls.delete(oldest);
    this.#dropped++;
  }

  end(id: string, hasFailed: boolean): void {
    const call = this.#calls.get(id);
    if (call) call.end = hasFailed ? 'failed' : 'done';
  }

  recordRequest(method: string, url: string): void {
    if (isSafeMethod(method) || this.sent.push(`${method} ${url}`) <= maxEntries) return;
    this.sent.shift();
    this.#dropped++;
  }
}
