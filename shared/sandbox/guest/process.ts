// The build injects this into the bundled libraries that expect `process`, and packages get it too. Scripts do not.
export const env = {};
export const argv = [];
export const version = 'v24.0.0';
export const platform = 'linux';
export const cwd = (): string => '/home/agent';
export const emitWarning = (): undefined => undefined;
export const nextTick = (callback: (...args: unknown[]) => void, ...args: unknown[]): void =>
  void Promise.resolve().then(() => callback(...args));

export const process = { env, argv, version, platform, cwd, emitWarning, nextTick };
