import { shortRetries } from '../shared/runtime/aws/clients.ts';
import type { Deployment } from '../shared/runtime/aws/deployment.ts';
import { setting } from '../shared/runtime/aws/function-settings.ts';
import { Stack } from '../shared/runtime/aws/stack.ts';

/** This function's own stack. It gives up on a call as soon as the CLI does, since its callers try again. */
export const stack = new Stack(shortRetries, JSON.parse(setting('deployment')) as Deployment);
