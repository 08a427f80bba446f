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

/** Stops a step from outside. It is not the script's failure, so it takes no `error` edge. */
export class Stop extends StepwrightError {}

/** A call to AWS failed. It has the name that AWS gave it. */
export class ServiceError extends Stop {
  /** The same call may succeed later. */
  readonly isTransient: boolean;

  constructor(name: string, message: string, isTransient: boolean, options?: ErrorOptions) {
    super(name, message, options);
    this.isTransient = isTransient;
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

/** For `.catch()` where errors of these names are an answer, such as "there is none". */
export function when(...names: string[]): (thrown: unknown) => undefined {
  return (thrown) => {
    if (!names.includes(asError(thrown).name)) throw thrown;
    return undefined;
  };
}
