// How the construct configures the functions.
export const timeoutSeconds = { api: 29, trigger: 300, dispatch: 50, runner: 900, finish: 900 };

export const variables = {
  stack: 'STEPWRIGHT_STACK',
  table: 'STEPWRIGHT_TABLE',
  bucket: 'STEPWRIGHT_BUCKET',
  deployment: 'STEPWRIGHT_DEPLOYMENT',
  queue: 'STEPWRIGHT_QUEUE',
  allowHosts: 'STEPWRIGHT_ALLOW_HOSTS',
  model: 'STEPWRIGHT_MODEL',
  modelUrl: 'STEPWRIGHT_MODEL_URL',
  consoleUrl: 'STEPWRIGHT_CONSOLE_URL',
} as const;

/** A setting that begins with this names a secret, which has its value. */
export const secretReference = 'secret:';

export function setting(name: keyof typeof variables): string {
  const value = process.env[variables[name]];
  if (value === undefined) throw new Error(`The variable ${variables[name]} is not set. Run "cdk deploy" again.`);
  return value;
}
