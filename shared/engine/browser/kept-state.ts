import type { StorageState } from '../../browser/session/checkpoint.ts';
import { LimitError } from '../../core/errors.ts';
import { BrowserStates } from '../../credentials/browser-states.ts';
import type { Flow } from '../step/flow.ts';

/** With `browser.persist`, the cookies and storage that a flow's profile keeps from run to run. */
export class KeptState {
  readonly #flow: Flow;
  readonly #states: BrowserStates;
  readonly #name: string;
  #origins: StorageState['origins'] = [];

  private constructor(flow: Flow) {
    this.#flow = flow;
    this.#states = new BrowserStates(flow.services.storage, flow.services.cipher);
    this.#name = flow.profile ?? `the workflow ${flow.workflow.name}`;
  }

  static of(flow: Flow): KeptState | undefined {
    return flow.workflow.browser.persist ? new KeptState(flow) : undefined;
  }

  /** What a new browser starts with, given what the flow has saved for itself. */
  async under(own: Partial<StorageState>): Promise<StorageState> {
    const kept = await this.#states.get(this.#name);
    this.#origins = own.origins ?? kept?.origins ?? [];
    // Under a lock, another run can have had its turn since this one's process died, and its cookies are then the live ones.
    const areKeptNewer = this.#mayWrite && this.#flow.workflow.lock !== undefined;
    return {
      cookies: (areKeptNewer ? (kept?.cookies ?? own.cookies) : (own.cookies ?? kept?.cookies)) ?? [],
      origins: this.#origins,
    };
  }

  async save({
    cookies,
    origins = this.#origins,
  }: Pick<StorageState, 'cookies'> & Partial<StorageState>): Promise<void> {
    if (!this.#mayWrite) return;
    try {
      await this.#states.set(this.#name, { cookies, origins });
      this.#origins = origins;
    } catch (error) {
      if (!(error instanceof LimitError)) throw error;
      this.#flow.events.emit('browser.warning', null, { text: error.message });
    }
  }

  /** Nothing comes back from a branch that only borrows its parent's browser. */
  get #mayWrite(): boolean {
    return this.#flow.state.branch?.hasOwnProfile ?? true;
  }
}
