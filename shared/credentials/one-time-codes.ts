// A site accepts a TOTP code once. So each code is claimed in storage, where every flow, run and process sees it.
import { randomUUID } from 'node:crypto';
import type { TOTP } from 'otpauth';
import { StepwrightError } from '../core/errors.ts';
import type { Storage } from '../storage/ports.ts';
import { digest, ordinal, Table, unsetOr } from '../storage/table.ts';

/** The codes that one step holds. A script may use its code again, for example to check the field that it filled. */
export class OneTimeCodes {
  readonly #storage: Storage;
  readonly #onWait: (key: string, ms: number) => void;
  /** Maps each seed to the period whose code is held. */
  readonly #held = new Map<string, number>();
  readonly #claiming = new Map<string, Promise<void>>();
  #ended = new AbortController();

  constructor(storage: Storage, onWait: (key: string, ms: number) => void) {
    this.#storage = storage;
    this.#onWait = onWait;
  }

  /** Returns the current code, and whether this step may send it. */
  current(totp: TOTP): { code: string; isHeld: boolean } {
    const timestamp = this.#storage.clock.now();
    return { code: totp.generate({ timestamp }), isHeld: this.#held.get(idOf(totp)) === totp.counter({ timestamp }) };
  }

  /** Waits until a code that nobody has used is current, and holds it. Calls that overlap share one code. */
  claim(key: string, totp: TOTP): Promise<void> {
    const id = idOf(totp);
    const claiming =
      this.#claiming.get(id) ?? this.#claimNext(key, totp, this.#ended.signal).finally(() => this.#claiming.delete(id));
    this.#claiming.set(id, claiming);
    return claiming;
  }

  /** Ends all waits, and treats the held codes as used. The model that takes over from a script needs a new one. */
  drop(): void {
    this.#held.clear();
    this.#ended.abort(new StepwrightError('CredentialError', 'The script ended while it waited for a one-time code.'));
    this.#ended = new AbortController();
  }

  async #claimNext(key: string, totp: TOTP, signal: AbortSignal): Promise<void> {
    const { records, clock } = this.#storage;
    const claims = new Table<{ holder: string }>(records, `totp#${idOf(totp)}`);
    for (;;) {
      signal.throwIfAborted();
      const [period, holder] = [totp.counter({ timestamp: clock.now() }), randomUUID()];
      if (await claims.put(ordinal(period), { holder }, [unsetOr('holder', holder)])) {
        // The previous claim is kept for a process whose clock is a little behind.
        const old = (await claims.query()).map(({ sort }) => sort).filter((sort) => sort < ordinal(period - 1));
        if (old.length > 0) await claims.delete(...old);
        signal.throwIfAborted();
        this.#held.set(idOf(totp), period);
        return;
      }
      const nextAt = (period + 1) * totp.period * 1000;
      if (clock.now() < nextAt) this.#onWait(key, nextAt - clock.now());
      while (clock.now() < nextAt && !signal.aborted) await clock.sleep(nextAt - clock.now(), signal);
    }
  }
}

/** The same seed may be stored under several keys and profiles, and in several spellings. */
function idOf({ secret, period }: TOTP): string {
  return digest(`totp ${period} ${secret.hex}`);
}
