import type { Runtime } from '../shared/runs/runtime.ts';
import { openHome } from '../shared/runtime/local/home.ts';
import { LocalRuntime } from '../shared/runtime/local/local-runtime.ts';
import type { JsonOption } from './terminal.ts';

export interface RuntimeFlags extends JsonOption {
  stack?: string;
}

export async function openRuntime({ stack }: RuntimeFlags): Promise<Runtime & Disposable> {
  if (stack === undefined) return new LocalRuntime(await openHome());
  // The AWS SDK is slow to load, so a local command never imports it.
  const { Stack } = await import('../shared/runtime/aws/stack.ts');
  return Object.assign(await Stack.open(stack), { [Symbol.dispose]: () => undefined });
}

/** Returns a command for a run as the user must type it, with --stack if that is needed. */
export function commandFor(verb: string, id: string, { stack }: RuntimeFlags): string {
  return `${verb} ${id}${stack === undefined ? '' : ` --stack ${stack}`}`;
}
