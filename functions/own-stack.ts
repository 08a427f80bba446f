import { shortRetries } from '../shared/runtime/aws/clients.ts';
import type { Deployment } from '../shared/runtime/aws/deployment.ts';
import { setting } from '../shared/runtime/aws/function-settings.ts';
import { Stack } from '../shared/runtime/aws/stack.ts';

/** The stack that this function belongs to. It uses short retries, because the function's callers retry too. */
export const stack = new Stack(shortRetries, JSON.parse(setting('deployment')) as Deployment);
