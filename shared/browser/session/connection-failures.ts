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
const maxFailures = 100;

/** Chromium reports only that the proxy failed. This records why, so that an error can name the real cause. */
export class ConnectionFailures {
  readonly #byTarget = new Map<string, Error>();
  readonly #onBlocked: (failure: FailedConnection) => void;

  constructor(onBlocked: (failure: FailedConnection) => void) {
    this.#onBlocked = onBlocked;
  }

  add({ target, error }: FailedConnection): void {
    const isNew = !this.#byTarget.delete(target);
    if (this.#byTarget.size >= maxFailures) return;
    this.#byTarget.set(target, error);
    if (isNew && error instanceof RefusedAddressError) this.#onBlocked({ target, error });
  }

  clear(): void {
    this.#byTarget.clear();
  }

  /** Adds the real cause to a proxy error. If no text names the URL, as after a redirect, it uses the newest one. */
  explain(message: string, callLog = ''): string {
    if (!proxyFailure.test(message)) return message;
    const failures = [...this.#byTarget];
    const isNamed = ([target]: [string, Error]): boolean =>
      (message + callLog).includes(`//${target.replace(/:(80|443)$/, '')}/`);
    const [, error] = failures.findLast(isNamed) ?? failures.at(-1) ?? [];
    const isBlocked = error instanceof RefusedAddressError;
    const name = isBlocked
      ? 'ERR_BLOCKED_BY_CLIENT'
      : (chromiumNames[errorCode(error) ?? ''] ?? 'ERR_CONNECTION_FAILED');
    if (error instanceof ProxyError)
      return `${message.replace(proxyFailure, 'ERR_PROXY_CONNECTION_FAILED')}\n${error.message}`;
    return message.replace(proxyFailure, name) + (isBlocked ? `\n${error.message}` : '');
  }

  /** Appends the newest blocked address to another error, such as a timeout on a page that was not allowed to load. */
  withBlockedAddress(message: string): string {
    const blocked = [...this.#byTarget.values()].findLast((error) => error instanceof RefusedAddressError);
    return blocked && !message.includes('The network policy refuses')
      ? `${message.trimEnd()}\nAlso in this step: ${blocked.message}`
      : message;
  }
}
