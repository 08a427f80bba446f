import { LimitError } from '../../core/errors.ts';
import { BrowserStates, type ProfileState } from '../../credentials/browser-states.ts';
import type { BrowserOwner } from './browser-options.ts';

/** With `browser.persist`, the cookies and storage that a flow's profile keeps from run to run. */
export class PersistedState {
  readonly #flow: BrowserOwner;
  readonly #states: BrowserStates;
  readonly #name: string;
  #storage: Omit<ProfileState, 'cookies'> = { origins: [] };

  private constructor(flow: BrowserOwner) {
    this.#flow = flow;
    this.#states = new BrowserStates(flow.services.storage, flow.services.cipher);
    // This name is stored, and is authenticated with the encrypted state.
    this.#name = flow.profile ?? `the workflow ${flow.workflow.id}`;
  }

  static of(flow: BrowserOwner): PersistedState | undefined {
    return flow.workflow.browser.persist ? new PersistedState(flow) : undefined;
  }

  /** What a new browser starts with, given what the flow has saved for itself. */
  async startingState(own: Partial<ProfileState>): Promise<ProfileState> {
    const kept = await this.#states.get(this.#name);
    this.#storage = {
      origins: own.origins ?? kept?.origins ?? [],
      sessionStorage: own.sessionStorage ?? kept?.sessionStorage,
    };
    // With a lock, another run may have signed in since this run's process died. The profile's cookies are then the valid ones.
    const areKeptNewer = this.mayWrite && this.#flow.workflow.lock !== undefined;
    return {
      cookies: (areKeptNewer ? (kept?.cookies ?? own.cookies) : (own.cookies ?? kept?.cookies)) ?? [],
      ...this.#storage,
    };
  }

  /** Without `storage`, the storage stays as it was last saved. */
  async save(cookies: ProfileState['cookies'], storage = this.#storage): Promise<void> {
    if (!this.mayWrite) return;
    try {
      await this.#states.set(this.#name, { ...storage, cookies });
      this.#storage = storage;
    } catch (error) {
      if (!(error instanceof LimitError)) throw error;
      this.#flow.events.emit({ type: 'browser.warning', node: null, text: error.message });
    }
  }

  /** A branch that only has a copy of its parent's browser state saves nothing. */
  get mayWrite(): boolean {
    return this.#flow.lease.flow.branch?.hasOwnProfile ?? true;
  }
}
