type Task = () => Promise<unknown>;

/** Writes that the next step need not wait for, and that can be repeated. */
export class FollowUps implements AsyncDisposable {
  readonly #begun: Promise<Task | undefined>[] = [];

  begin(task: Task): void {
    this.#begun.push(
      task().then(
        () => undefined,
        () => task,
      ),
    );
  }

  /** One that has failed is tried again, so that an outage that is over does not cost a later step its commit. */
  async finish(): Promise<void> {
    for (const failed of await Promise.all(this.#begun.splice(0))) await failed?.();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.finish();
  }
}
