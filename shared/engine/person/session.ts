// A page that is open to a person, from when its question is asked until the step goes on.
import { setTimeout as sleep } from 'node:timers/promises';
import { AgentPage } from '../../agent/agent-page.ts';
import { SecretFilter } from '../../agent/secret-filter.ts';
import type { LiveBrowser } from '../../browser/session/live-browser.ts';
import type { PageInput } from '../../contract/live.ts';
import { within } from '../../core/async.ts';
import { asError, ignore } from '../../core/errors.ts';
import { cutText } from '../../core/text.ts';
import { hiddenDuring } from '../browser/failure-capture.ts';
import type { LiveView } from '../browser/live-view.ts';
import type { PageContext } from '../context.ts';
import { Hands } from './hands.ts';
import { Recorder, type RecordingHost } from './recorder.ts';

export interface SessionHost {
  context: PageContext;
  browser: LiveBrowser;
  view: LiveView;
  /** The credentials that the person may have typed. */
  credentials: string[];
  pollMs: number;
  recording: RecordingHost & { end(): Promise<void> };
  /** Returns the inputs that have come since the last call, in order. */
  takeInputs(): Promise<PageInput[]>;
  /** Stores what a crash must not hide: that a person may have changed something on the site. */
  beforeActing(): Promise<void>;
}

const [unwatchedPollMs, longestInputMs, lastEffectsMs] = [100, 30_000, 10_000];
/** Looking around changes nothing on the site. */
const looking = new Set<PageInput['type']>(['move', 'scroll', 'tab', 'dismiss', 'record', 'point']);

export class PersonSession implements AsyncDisposable {
  readonly #host: SessionHost;
  readonly #ended = new AbortController();
  readonly #serving: Promise<void>;
  #problem: string | null = null;

  constructor(host: SessionHost) {
    this.#host = host;
    this.#serving = this.#serve().catch((error: unknown) => {
      const text = `The page can take no more input: ${asError(error).message}`;
      host.context.events.emit({ type: 'browser.warning', node: host.context.state.node, text });
    });
  }

  /** The input that has come by now is still performed, since a person's last click is followed at once by their choice. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#ended.abort();
    await this.#serving;
  }

  async #serve(): Promise<void> {
    const { context, browser, view, credentials, pollMs, recording } = this.#host;
    const { secrets, clock, files } = context;
    const secretFilter = new SecretFilter(
      secrets,
      credentials.map((key) => `##${key}##`).join(' '),
      hiddenDuring(context),
    );
    const report = (text: string): void => void (this.#problem = cutText(secretFilter.toModel(text), 1000));
    await using cleanup = new AsyncDisposableStack();
    cleanup.defer(() => files.endStep());
    // A person's submit is sent once too, whatever the node is.
    const { signal: noReply } = cleanup.use(browser.submits.beginStep({ clock, isIdempotent: false, warn: report }));
    noReply.addEventListener('abort', () => report(asError(noReply.reason).message));
    browser.downloads.beginStep();
    context.observer.onHidden(hiddenDuring(context));
    const host = { browser, secrets, secretFilter, beforeOutwardCall: async () => undefined };
    const agentPage = cleanup.use(await AgentPage.open(host, (reason) => report(reason.message)));
    const recorder = new Recorder(context, agentPage, secretFilter, recording);
    cleanup.defer(() => recording.end());
    const hands = new Hands(context, agentPage, secretFilter, recorder);
    view.overlay = () => ({ ...hands.overlay, problem: this.#problem });
    cleanup.defer(() => void (view.overlay = undefined));

    let hasActed = false;
    for (let isLast = false; !isLast && !context.signal.aborted;) {
      isLast = this.#ended.signal.aborted;
      // Whoever sends input also watches, so the store is left alone while nobody does.
      const inputs = isLast || view.isWatched ? await this.#host.takeInputs().catch(() => []) : [];
      for (const input of inputs) {
        try {
          if (!looking.has(input.type)) {
            await this.#host.beforeActing();
            hasActed = true;
            if (input.type !== 'up') this.#problem = null;
          }
          if (input.type === 'point') this.#problem = null;
          await within(longestInputMs, hands.perform(input));
        } catch (error) {
          report(browser.failures.withRefusals(asError(error).message.split('\n')[0] ?? ''));
        }
        if (input.type !== 'move') view.refresh();
      }
      if (inputs.length === 0)
        await sleep(view.isWatched ? pollMs : unwatchedPollMs, undefined, { signal: this.#ended.signal }).catch(ignore);
    }

    if (agentPage.dialog) await agentPage.answerDialog((dialog) => dialog.dismiss()).catch(ignore);
    if (!hasActed || context.signal.aborted) return;
    await within(lastEffectsMs, agentPage.settle()).catch(ignore);
    await within(lastEffectsMs, browser.downloads.endStep()).catch((error: unknown) => {
      context.events.emit({ type: 'browser.warning', node: context.state.node, text: asError(error).message });
    });
    await within(lastEffectsMs, recorder.flush()).catch(ignore);
  }
}
