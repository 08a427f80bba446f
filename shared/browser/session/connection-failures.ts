import { errorCode } from '../../core/errors.ts';
import { ProxyError } from '../../network/dial.ts';
import { RefusedAddressError } from '../../network/policy.ts';
import type { FailedConnection } from '../../network/proxy.ts';

const chromiumNames: Partial<Record<string, string>> = {
  ENOTFOUND: 'ERR_NAME_NOT_RESOLVED',
  EAI_AGAIN: 'ERR_NAME_NOT_RESOLVED',
  ECONNREFUSED: 'ERR_CONNECTION_REFUSED',
  ETIMEDOUT: 'ERR_CONNECTION_TIMED_OUT',
  EHOSTUNREACH: 'ERR_ADDRESS_UNREACHABLE',
  ENETUNREACH: 'ERR_ADDRESS_UNREACHABLE',
};
const proxyFailure = /ERR_SOCKS_CONNECTION_FAILED|Socks5 proxy rejected connection - \w+/;
const mostRemembered = 100;

/** Chromium says only that the proxy failed. This remembers why, so that an error can name the true cause. */
export class ConnectionFailures {
  readonly #byTarget = new Map<string, Error>();
  readonly #onRefusal: (failure: FailedConnection) => void;

  constructor(onRefusal: (failure: FailedConnection) => void) {
    this.#onRefusal = onRefusal;
  }

  add({ target, error }: FailedConnection): void {
    const isNew = !this.#byTarget.delete(target);
    if (this.#byTarget.size >= mostRemembered) return;
    this.#byTarget.set(target, error);
    if (isNew && error instanceof RefusedAddressError) this.#onRefusal({ target, error });
  }

  clear(): void {
    this.#byTarget.clear();
  }

  /** `context` is further text that may name the URL. A redirect's is named nowhere, so then the newest failure counts. */
  explain(message: string, context = ''): string {
    if (!proxyFailure.test(message)) return message;
    const failures = [...this.#byTarget];
    const isNamed = ([target]: [string, Error]): boolean =>
      (message + context).includes(`//${target.replace(/:(80|443)$/, '')}/`);
    const [, error] = failures.findLast(isNamed) ?? failures.at(-1) ?? [];
    const isRefusal = error instanceof RefusedAddressError;
    const name = isRefusal
      ? 'ERR_BLOCKED_BY_CLIENT'
      : (chromiumNames[errorCode(error) ?? ''] ?? 'ERR_CONNECTION_FAILED');
    if (error instanceof ProxyError)
      return `${message.replace(proxyFailure, 'ERR_PROXY_CONNECTION_FAILED')}\n${error.message}`;
    return message.replace(proxyFailure, name) + (isRefusal ? `\n${error.message}` : '');
  }

  /** For a step that failed in some other way, such as a wait for a page that was never allowed to load. */
  withRefusal(message: string): string {
    const refusal = [...this.#byTarget.values()].findLast((error) => error instanceof RefusedAddressError);
    return refusal && !message.includes('The network policy refuses')
      ? `${message.trimEnd()}\nAlso in this step: ${refusal.message}`
      : message;
  }
}
