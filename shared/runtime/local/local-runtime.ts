import { hasEnded } from '../../contract/stored-run.ts';
import type { Cipher } from '../../core/cipher.ts';
import type { Profiles } from '../../credentials/profiles.ts';
import { HeldError, isHeld, Lease } from '../../engine/state/lease.ts';
import { endAsRequested, mustRunFinally, requestCancel } from '../../runs/lifecycle/cancel.ts';
import { deleteRun } from '../../runs/lifecycle/delete.ts';
import { finishRun } from '../../runs/lifecycle/finish.ts';
import { withdrawLostQuestions } from '../../runs/questions/withdraw.ts';
import type { Runtime } from '../../runs/runtime.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { operatorPolicy, type Home } from './home.ts';
import { localRunOptionsOf } from './run-options.ts';

/** The runs in STEPWRIGHT_HOME, which other processes of this machine may be running. */
export class LocalRuntime implements Runtime, Disposable {
  readonly stores: Home;
  readonly profiles: Profiles;
  readonly operator: Profiles;
  readonly pollMs = 100;

  constructor(home: Home) {
    this.stores = home;
    this.profiles = home.profiles;
    this.operator = home.operator;
  }

  /** A live holder acts on the stop request. If there is none, this runs `finally` and closes the run. */
  async cancel(store: RunStore): Promise<void> {
    if (!(await requestCancel(store))) return;
    try {
      if (mustRunFinally(await store.run(), await store.flow())) return await this.runFinally(store);
      await using lease = await Lease.take(store, this.stores);
      if (hasEnded(await store.run())) return;
      await endAsRequested(lease);
      await finishRun(this.stores, lease);
    } catch (error) {
      if (!(error instanceof HeldError)) throw error;
    }
  }

  async cipher(): Promise<Cipher> {
    return this.stores.cipher;
  }

  protected async runFinally(store: RunStore): Promise<void> {
    const [{ drive }, { allowHosts = [] }] = await Promise.all([import('./drive.ts'), localRunOptionsOf(store)]);
    await drive({ ...this.stores, policy: operatorPolicy(allowHosts) }, store, { parkIfQueued: true });
  }

  delete(store: RunStore): Promise<void> {
    return deleteRun(this.stores, store);
  }

  async isAbandoned(store: RunStore): Promise<boolean> {
    return !isHeld(await store.flow(), this.stores) && !hasEnded(await store.run());
  }

  async withdrawLostQuestions(store: RunStore): Promise<void> {
    await withdrawLostQuestions(this.stores, store);
  }

  [Symbol.dispose](): void {
    this.stores[Symbol.dispose]();
  }
}
