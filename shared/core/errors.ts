/** The base of every error whose message is meant for the user. `name` is stable. */
export class StepwrightError extends Error {
  constructor(name: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = name;
  }
}

/** A bad workflow, input or request. Nothing was run. */
export class InputError extends StepwrightError {
  /** The path of the invalid field in the request, if the error is about one field. */
  readonly field: string | undefined;

  constructor(message: string, options?: ErrorOptions & { field?: string }) {
    super('InputError', message, options);
    this.field = options?.field;
  }
}

export class NotFoundError extends InputError {}

/** The caller's key does not allow the request. */
export class ForbiddenError extends InputError {}

/** The request is well formed, but conflicts with the current state. */
export class ConflictError extends InputError {}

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
  // Disposal failed after another error, and that first error is the real cause.
  if (thrown instanceof SuppressedError) return asError(thrown.suppressed);
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

export function errorCode(thrown: unknown): string | undefined {
  return (thrown as NodeJS.ErrnoException | undefined)?.code;
}

/** Pass this to `.catch()` when a failure does not matter, such as closing something that has already died. */
export function ignore(): undefined {
  return undefined;
}

/** Returns a `.catch()` handler that ignores errors with these names, such as "NotFound", and rethrows others. */
export function ignoreNamed(...names: string[]): (thrown: unknown) => undefined {
  return (thrown) => {
    if (!names.includes(asError(thrown).name)) throw thrown;
    return undefined;
  };
}

/** Runs `check`, and attributes any InputError that it throws to `field`. */
export async function aboutField<T>(field: string, check: () => T | Promise<T>): Promise<T> {
  try {
    return await check();
  } catch (cause) {
    throw cause instanceof InputError ? new InputError(cause.message, { cause, field }) : cause;
  }
}
