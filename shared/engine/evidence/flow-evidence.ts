import type { CallHistory } from '../../browser/guard/call-history.ts';
import type { LiveBrowser } from '../../browser/session/live-browser.ts';
import type { BrowserAction } from '../../contract/actions.ts';
import type { EvidenceLevel, StepEvidence } from '../../contract/evidence.ts';
import type { StoredStep } from '../../contract/run.ts';
import { within } from '../../core/async.ts';
import { asError, ignore } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import type { Masker } from '../../credentials/masker.ts';
import { watchStatuses } from '../../playwright/host/replies.ts';
import { evidenceId, newEvidenceFile, type EvidenceQuota } from '../../storage/evidence.ts';
import type { BrowserOwner } from '../browser/browser-options.ts';
import { EvidenceFilter } from './evidence-filter.ts';
import { EvidenceWriter } from './evidence-writer.ts';
import { StepActivity } from './step-activity.ts';
import type { StepObserver } from './step-observer.ts';
import { takeStepPicture } from './step-picture.ts';
import { StepTraces } from './step-traces.ts';

interface EvidenceOwner extends BrowserOwner {
  /** The run's own choice, which overrides its workflow's. */
  readonly evidenceLevel: EvidenceLevel | undefined;
  readonly browser: { readonly live: LiveBrowser | undefined };
}

/** The page after a step. It has a picture, or the reason why it has none. */
type Capture = Pick<StepEvidence, 'url' | 'whyNoPicture'> & { image?: Buffer };

const overCap = "The run's pictures had reached their cap.";
const mostHiddenSteps = 20;

/** Keeps the evidence of a flow's browser steps. Nothing here throws, because evidence must not decide how a step ends. */
export class FlowEvidence implements StepObserver, AsyncDisposable {
  readonly #flow: EvidenceOwner;
  readonly #writer: EvidenceWriter;
  /** What earlier steps have hidden may still be on the page. */
  #hidden: Masker[] = [];
  #watched: { browser: LiveBrowser; traces: StepTraces | undefined } | undefined;
  /** Of the browser step that began last. What the page sends between two steps is put down to the earlier. */
  #activity: StepActivity | undefined;

  constructor(flow: EvidenceOwner) {
    this.#flow = flow;
    this.#writer = new EvidenceWriter(flow.lease.store.evidence, (text) => this.#warn(text));
  }

  /** Call this whenever a step opens the browser. A step that was paused goes on with what it had. */
  async beforeStep(browser: LiveBrowser): Promise<void> {
    if (this.#level === 'failures') return;
    const { seq, node } = this.#flow.lease.flow;
    if (!this.#activity?.isOf(seq, node)) this.#activity = new StepActivity(seq, node);
    if (this.#watched?.browser !== browser) this.#watch(browser);
    await this.#watched?.traces?.beforeStep().catch((error: unknown) => this.#warnOfTrace(error));
  }

  onScript(history: CallHistory): void {
    this.#activity?.addScript(history);
  }

  onAction(by: 'model' | 'person', action: BrowserAction, hasFailed: boolean): void {
    this.#activity?.addAction(by, action, hasFailed);
  }

  onRequest(method: string, url: string): (status: number) => void {
    return this.#activity?.addRequest(method, url) ?? ignore;
  }

  onHidden(hidden: Masker): void {
    this.#hidden = [...this.#hidden.filter(({ isEmpty }) => !isEmpty).slice(-mostHiddenSteps), hidden];
  }

  /** Call this once the step is committed, so that a process that dies here loses only evidence. */
  async afterStep(step: StoredStep, seq: number): Promise<void> {
    const { workflow, lease } = this.#flow;
    const own = this.#activity?.isOf(seq, step.node) ? this.#activity : undefined;
    if (this.#level === 'failures' || (!own && workflow.nodes.get(step.node)?.type !== 'browser')) return;
    const [{ store }, { branch }, activity] = [lease, lease.flow, own ?? new StepActivity(seq, step.node)];
    const [now, traces] = [store.clock.now(), own && this.#watched?.traces];
    const filter = new EvidenceFilter(this.#flow, this.#hidden);
    const quotas: EvidenceQuota[] = step.error ? ['pictures', 'failures'] : ['pictures'];
    const { image, ...capture } = await this.#capture(filter, quotas);
    const evidence: Omit<StepEvidence, 'actions' | 'requests' | 'isCut'> = {
      id: evidenceId(now, store.flowId, seq),
      time: new Date(now).toISOString(),
      node: step.node,
      step: seq,
      ...(branch && { flow: store.flowId, branch: branch.index }),
      ...(step.item !== undefined && { item: step.item }),
      error: step.error && filter.show(step.error.message, limits.errorTextBytes),
      fellBack: step.fellBack ?? false,
      picture: null,
      trace: traces?.name ?? null,
      ...capture,
    };

    // Changes that come while a write waits for its turn need no write of their own.
    let isWaiting = true;
    const latest = (): StepEvidence => {
      isWaiting = false;
      return { ...evidence, ...activity.masked(filter) };
    };
    activity.onChange = () => {
      if (isWaiting) return;
      isWaiting = true;
      void this.#writer.start(() => store.evidence.replace(latest()));
    };
    await this.#writer.start(async () => {
      if (image) Object.assign(evidence, await this.#storePicture(image, quotas));
      await store.evidence.add(latest());
    });
    await traces?.afterStep().catch((error: unknown) => this.#warnOfTrace(error));
  }

  /** The browser must be closed first, so that nothing more is written after this. */
  [Symbol.asyncDispose](): Promise<void> {
    this.#activity = undefined;
    return this.#writer.finish();
  }

  get #level(): EvidenceLevel {
    return this.#flow.evidenceLevel ?? this.#flow.workflow.evidence;
  }

  #watch(browser: LiveBrowser): void {
    const { services, lease } = this.#flow;
    watchStatuses(browser.context, (method, url) => this.onRequest(method, url));
    // A context records one trace at a time, and that of --trace has begun already.
    const isTraced = this.#level === 'full' && !services.browser.trace;
    const traces = isTraced ? new StepTraces(browser.context, lease.store.evidence, this.#writer) : undefined;
    if (traces) browser.beforeClosing(() => traces.save().catch((error: unknown) => this.#warnOfTrace(error)));
    this.#watched = { browser, traces };
  }

  async #capture(filter: EvidenceFilter, quotas: EvidenceQuota[]): Promise<Capture> {
    const { live } = this.#flow.browser;
    const page = live && !live.hasDied && (await within(limits.evidencePictureMs, live.page()).catch(ignore));
    if (!page) return { url: null, whyNoPicture: 'No page was open.' };
    const url = (): string => filter.show(page.url(), limits.errorTextBytes);
    if (!this.#writer.hasRoom(quotas)) return { url: url(), whyNoPicture: overCap };
    try {
      const image = await takeStepPicture(page, filter);
      return { url: url(), whyNoPicture: null, image };
    } catch (error) {
      const [reason = ''] = asError(error).message.split('\n');
      return { url: url(), whyNoPicture: filter.show(reason, limits.evidenceTextBytes) };
    }
  }

  async #storePicture(image: Buffer, quotas: EvidenceQuota[]): Promise<Partial<StepEvidence>> {
    const picture = newEvidenceFile('jpg');
    try {
      if (!(await this.#writer.reserve(quotas, image.length))) return { whyNoPicture: overCap };
      await this.#flow.lease.store.evidence.putFile(picture, image);
      return { picture };
    } catch (error) {
      return { whyNoPicture: `It could not be stored: ${asError(error).message}` };
    }
  }

  #warnOfTrace(error: unknown): void {
    this.#warn(`A trace is missing from the evidence: ${asError(error).message}`);
  }

  #warn(text: string): void {
    this.#flow.events.emit({ type: 'browser.warning', node: null, text });
  }
}
