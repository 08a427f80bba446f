// Follows a browser's submits, which are the requests that can change something, until each has its reply.
import type { BrowserContext } from 'playwright-core';
import { systemClock, type Clock } from '../../core/clock.ts';
import { asError, errorCode, StepwrightError } from '../../core/errors.ts';
import { targetOf } from '../../network/dial.ts';
import { hostAndPort } from '../../network/policy.ts';
import { describeNoReply, isSafeMethod, type Submit } from '../../network/submits.ts';
import type { SubmitReports } from '../../network/tunnel.ts';
import { watchApiFailures, watchPageRequests, type PageRequest } from '../../playwright/host/replies.ts';

/** Chromium's errors, and Node's, for a request that may have arrived. The others mean that it did not leave. */
const brokenOffInPage =
  /ERR_(EMPTY_RESPONSE|CONNECTION_(RESET|CLOSED|ABORTED)|RESPONSE_HEADERS_|INVALID_HTTP_RESPONSE|SSL_PROTOCOL_ERROR|HTTP2_)/;
const brokenOffInNode = /^(ECONNRESET|EPIPE|EPROTO|ERR_SSL_WRONG_VERSION_NUMBER|HPE_)/;
/** A page may keep a POST open for minutes to listen for news, so a step cannot wait for every reply. */
const lastRepliesMs = 2000;

export interface SubmittingStep {
  clock: Clock;
  isIdempotent: boolean;
  /** Is called for a submit that loses its reply after the step has ended. */
  warn(text: string): void;
}

export class Submits implements SubmitReports {
  #step: StepSubmits | undefined;
  /** The submits that wait for a reply, each with the step that had begun last when it was sent. */
  readonly #waiting = new Map<PageRequest, StepSubmits>();

  get clock(): Clock {
    return this.#step?.clock ?? systemClock;
  }

  get isGuarding(): boolean {
    return this.#step?.isIdempotent === false;
  }

  isWaitingAt(target: string): boolean {
    return this.#waiting.keys().some((request) => hostAndPort(...targetOf(new URL(request.url()))) === target);
  }

  beginStep(step: SubmittingStep): StepSubmits {
    return (this.#step = new StepSubmits(step));
  }

  watch(context: BrowserContext): void {
    watchPageRequests(context, {
      onStart: (request) => {
        if (!this.#step || !this.isGuarding || isSafeMethod(request.method())) return;
        this.#waiting.set(request, this.#step);
        // Nobody reads the reply to a beacon or to a report, so no step depends on it.
        if (['document', 'xhr', 'fetch'].includes(request.resourceType())) this.#step.onStart(request);
      },
      onEnd: (request) => {
        this.#waiting.get(request)?.onEnd(request);
        this.#waiting.delete(request);
      },
    });
    watchApiFailures(context, (request, error) => {
      const { name, message } = asError(error);
      const mayHaveArrived = name === 'TimeoutError' || brokenOffInNode.test(errorCode(error) ?? '');
      if (!this.isGuarding || isSafeMethod(request.method) || !mayHaveArrived) return error;
      this.#step?.noteNoReply(request);
      // This error has no code, so `maxRetries` does not send the request again.
      return name === 'TimeoutError' ? error : new Error(`${message}\n${describeNoReply(request)}`);
    });
  }
}

/** The submits of one step. */
export class StepSubmits implements Disposable {
  readonly clock: Clock;
  readonly isIdempotent: boolean;
  readonly #step: SubmittingStep;
  readonly #waiting = new Set<PageRequest>();
  readonly #lost = new AbortController();
  #allAnswered: AbortController | undefined;
  #unanswered: Submit | undefined;
  #hasEnded = false;

  constructor(step: SubmittingStep) {
    this.clock = step.clock;
    this.isIdempotent = step.isIdempotent;
    this.#step = step;
  }

  /** Aborts when a submit of the page has lost its reply. A script would not notice that, so it must be stopped. */
  get signal(): AbortSignal {
    return this.#lost.signal;
  }

  /** Describes a submit whose outcome is unknown, if there is one. A form that is still being sent is one. */
  get unknownOutcome(): string | undefined {
    const form = this.#waiting.values().find((request) => request.resourceType() === 'document');
    const submit = this.#unanswered ?? (form && submitOf(form));
    return submit && describeNoReply(submit);
  }

  /** For a request that a script sent itself. Its call throws, so the script can deal with it and go on. */
  noteNoReply(submit: Submit): void {
    if (!this.isIdempotent) this.#unanswered ??= submit;
  }

  onStart(request: PageRequest): void {
    this.#waiting.add(request);
  }

  onEnd(request: PageRequest): void {
    if (!this.#waiting.delete(request)) return;
    if (brokenOffInPage.test(request.failure()?.errorText ?? '')) {
      this.#unanswered = submitOf(request);
      const text = describeNoReply(this.#unanswered);
      if (this.#hasEnded) this.#step.warn(text);
      else this.#lost.abort(new StepwrightError('OutcomeUnknown', text));
    }
    if (this.#waiting.size === 0) this.#allAnswered?.abort();
  }

  /** Gives the last submits a moment to be answered. Throws if one has lost its reply. */
  async settle(signal: AbortSignal): Promise<void> {
    if (this.#waiting.size > 0) {
      this.#allAnswered = new AbortController();
      await this.clock.sleep(lastRepliesMs, AbortSignal.any([signal, this.#allAnswered.signal]));
    }
    this.signal.throwIfAborted();
  }

  [Symbol.dispose](): void {
    this.#hasEnded = true;
  }
}

function submitOf(request: PageRequest): Submit {
  return { method: request.method(), url: request.url() };
}
