// The build injects this into the bundled libraries that expect `process`. Scripts do not have it.
export const env = {};
export const argv = [];
export const version = '';
export const platform = 'linux';
export const cwd = (): string => '/home/agent';
export const emitWarning = (): undefined => undefined;
export const nextTick = (callback: (...args: unknown[]) => void, ...args: unknown[]): void =>
  void Promise.resolve().then(() => callback(...args));

export const process = { env, argv, version, platform, cwd, emitWarning, nextTick };
