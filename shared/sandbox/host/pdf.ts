import { z } from 'zod';
import { InputError, LimitError } from '../../core/errors.ts';
import type { Call, Reply } from '../messages.ts';
import { Sandbox } from './sandbox.ts';
import { runStandalone } from './standalone.ts';

/** Returns the text of each page. The PDF is read in an isolate, with a script's limits, until `signal` aborts. */
export async function pdfText(bytes: Buffer, name: string, signal: AbortSignal): Promise<string[]> {
  // The caller's step may hold one of the pool's sandboxes, so waiting for another could wait for ever.
  await using sandbox = new Sandbox('flow');
  const answer = (call: Call): Reply | undefined =>
    call.op === 'read' ? { value: bytes.toString('base64', call.offset, call.offset + call.length) } : undefined;
  const source = `import { text } from 'pdf'; export const exec = () => text(${JSON.stringify(name)});`;
  const outcome = await runStandalone(sandbox, { source, imports: [['pdf', 'system/pdf']], answer }, signal).catch(
    (error: unknown) => {
      const isTooLarge = error instanceof LimitError && !signal.aborted;
      throw isTooLarge ? new LimitError(`${name} takes too much memory to read, or has too much text.`) : error;
    },
  );
  if ('thrown' in outcome) throw new InputError(outcome.thrown.message);
  return z.array(z.string()).parse(outcome.returned);
}
