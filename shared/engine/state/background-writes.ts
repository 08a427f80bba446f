type Write = () => Promise<unknown>;

/** Writes that the next step need not wait for. Each must be safe to repeat. */
export class BackgroundWrites {
  /** Each resolves to its write if that failed. */
  readonly #started: Promise<Write | undefined>[] = [];

  start(write: Write): void {
    this.#started.push(
      write().then(
        () => undefined,
        () => write,
      ),
    );
  }

  /** A write that failed is tried once more, so that an outage that is over does not fail a later step's commit. */
  async finish(): Promise<void> {
    for (const failed of await Promise.all(this.#started.splice(0))) await failed?.();
  }
}
