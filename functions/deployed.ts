import { fromATerminal } from '../shared/aws/clients.ts';
import type { Deployment } from '../shared/aws/deployment.ts';
import { setting } from '../shared/aws/function-settings.ts';
import { Stack } from '../shared/aws/stack.ts';

/** This function's own stack. It gives up on a call as soon as the CLI does, since its callers try again. */
export const stack = new Stack(fromATerminal, JSON.parse(setting('deployment')) as Deployment);
