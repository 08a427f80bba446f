/** The base of every error whose message is meant for the user. `name` is stable. */
export class StepwrightError extends Error {
  constructor(name: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = name;
  }
}

/** A bad workflow, input or request. Nothing was run. */
export class InputError extends StepwrightError {
  constructor(message: string, options?: ErrorOptions) {
    super('InputError', message, options);
  }
}

export class LimitError extends StepwrightError {
  constructor(message: string) {
    super('LimitError', message);
  }
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

export function errorCode(thrown: unknown): string | undefined {
  return (thrown as NodeJS.ErrnoException | undefined)?.code;
}

/** For `.catch()` where a failure changes nothing, such as closing what has already died. */
export function ignore(): undefined {
  return undefined;
}
