import type { Runtime } from '../shared/runs/runtime.ts';
import { Stack } from '../shared/runtime/aws/stack.ts';
import { openHome } from '../shared/runtime/local/home.ts';
import { LocalRuntime } from '../shared/runtime/local/local-runtime.ts';
import type { JsonOption } from './terminal.ts';

export interface RuntimeFlags extends JsonOption {
  stack?: string;
}

export async function openRuntime({ stack }: RuntimeFlags): Promise<Runtime & Disposable> {
  if (stack === undefined) return new LocalRuntime(await openHome());
  return Object.assign(await openStack(stack), { [Symbol.dispose]: () => undefined });
}

/** The AWS SDK is slow to load, so a local command does without it. */
export async function openStack(name: string): Promise<Stack> {
  const { Stack } = await import('../shared/runtime/aws/stack.ts');
  return Stack.open(name);
}

/** A command about a run, as the user must type it. */
export function commandFor(verb: string, id: string, { stack }: RuntimeFlags): string {
  return `${verb} ${id}${stack === undefined ? '' : ` --stack ${stack}`}`;
}
