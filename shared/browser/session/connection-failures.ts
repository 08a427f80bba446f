import type { BrowserContext } from 'playwright-core';
import { errorCode, ignore } from '../../core/errors.ts';
import { ProxyError, targetOf } from '../../network/dial.ts';
import { hostAndPort, RefusedAddressError } from '../../network/policy.ts';
import { connectionFailed, type FailedConnection } from '../../network/proxy.ts';
import { CertificateError, certificateError } from '../../network/tls.ts';
import { watchPageRequests } from '../../playwright/host/replies.ts';

const chromiumNames: Partial<Record<string, string>> = {
  ENOTFOUND: 'ERR_NAME_NOT_RESOLVED',
  EAI_AGAIN: 'ERR_NAME_NOT_RESOLVED',
  ECONNREFUSED: 'ERR_CONNECTION_REFUSED',
  ETIMEDOUT: 'ERR_CONNECTION_TIMED_OUT',
  EHOSTUNREACH: 'ERR_ADDRESS_UNREACHABLE',
  ENETUNREACH: 'ERR_ADDRESS_UNREACHABLE',
};
/** Chromium's name for the alert with which the proxy ends a handshake that has failed. */
const relayFailure = 'ERR_SSL_UNRECOGNIZED_NAME_ALERT';
const blockedRemotely = 'ERR_BLOCKED_BY_CLIENT';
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

  /** Notes the certificates that Chromium itself refuses. After a click, no error would tell of them. */
  watch(context: BrowserContext): void {
    watchPageRequests(context, {
      onStart: ignore,
      onEnd: (request) => this.#addCertificateError(request.failure()?.errorText, request.url()),
    });
  }

  clear(): void {
    this.#byTarget.clear();
  }

  /** Adds the real cause to a proxy error. If no text names the URL, as after a redirect, it uses the newest one. */
  explain(message: string, callLog = ''): string {
    const [, code, url] = /net::(ERR_\w+) at (\S+)/.exec(message) ?? [];
    if (url) this.#addCertificateError(code, url);
    const failures = [...this.#byTarget];
    const isNamed = ([target]: [string, Error]): boolean =>
      (message + callLog).includes(`//${target.replace(/:(80|443)$/, '')}/`);
    // A remote browser has no proxy of ours, and its requests are refused over the protocol.
    if (message.includes(blockedRemotely)) {
      const refusals = failures.filter(([, error]) => error instanceof RefusedAddressError);
      const [, error] = refusals.findLast(isNamed) ?? refusals.at(-1) ?? [];
      if (error) return `${message.replace('.Inspector', '')}\n${error.message}`;
    }
    if (!message.includes(connectionFailed)) {
      const [, error] =
        failures.findLast((failure) => failure[1] instanceof CertificateError && isNamed(failure)) ?? [];
      return error ? `${message.replace(relayFailure, 'ERR_SSL_PROTOCOL_ERROR')}\n${error.message}` : message;
    }
    const [, error] = failures.findLast(isNamed) ?? failures.at(-1) ?? [];
    const isBlocked = error instanceof RefusedAddressError;
    const name = isBlocked
      ? 'ERR_BLOCKED_BY_CLIENT'
      : (chromiumNames[errorCode(error) ?? ''] ?? 'ERR_CONNECTION_FAILED');
    if (error instanceof ProxyError)
      return `${message.replace(connectionFailed, 'ERR_PROXY_CONNECTION_FAILED')}\n${error.message}`;
    return message.replace(connectionFailed, name) + (isBlocked ? `\n${error.message}` : '');
  }

  /** Appends the newest refused address and certificate to another error, such as a timeout on a page that did not load. */
  withRefusals(message: string): string {
    const errors = [...this.#byTarget.values()];
    const blocked = errors.findLast((error) => error instanceof RefusedAddressError);
    const certificate = errors.findLast((error) => error instanceof CertificateError);
    const lines = [
      ...(blocked && !message.includes('The network policy refuses') ? [blocked.message] : []),
      ...(certificate && !message.includes(certificate.message) ? [certificate.message] : []),
    ];
    return lines.length > 0 ? [message.trimEnd(), ...lines].join('\nAlso in this step: ') : message;
  }

  /** The proxy's own finding is kept, because it has checked against the workflow's authorities. */
  #addCertificateError(code: string | undefined, address: string): void {
    const url = code === undefined ? null : URL.parse(address);
    if (!url) return;
    const target = hostAndPort(...targetOf(url));
    const error = certificateError(code, target);
    if (error && !(this.#byTarget.get(target) instanceof CertificateError)) this.add({ target, error });
  }
}
