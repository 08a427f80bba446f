import { z } from 'zod';
import { InputError, LimitError } from '../../core/errors.ts';
import type { Call, Reply } from '../messages.ts';
import { Sandbox } from './sandbox.ts';
import { runStandalone } from './standalone.ts';

/** The pages of a damaged PDF may lack some of their text. */
const PdfText = z.object({ pages: z.array(z.string()), isDamaged: z.boolean().optional() });

const sourceFor = (name: string): string => `import { text } from 'pdf';
  const name = ${JSON.stringify(name)};
  export const exec = () => text(name).then(
    (pages) => ({ pages }),
    async (error) => {
      if (!error.page) throw error;
      return { pages: await text(name, { partial: true }), isDamaged: true };
    },
  );`;

/** Returns the text of each page. The PDF is read in an isolate, with a script's limits, until `signal` aborts. */
export async function pdfText(bytes: Buffer, name: string, signal: AbortSignal): Promise<z.output<typeof PdfText>> {
  // The caller's step may hold one of the pool's sandboxes, so waiting for another could wait for ever.
  await using sandbox = new Sandbox('flow');
  const answer = (call: Call): Reply | undefined =>
    call.op === 'read' ? { value: bytes.toString('base64', call.offset, call.offset + call.length) } : undefined;
  const source = sourceFor(name);
  const outcome = await runStandalone(sandbox, { source, imports: [['pdf', 'system/pdf']], answer }, signal).catch(
    (error: unknown) => {
      const isTooLarge = error instanceof LimitError && !signal.aborted;
      throw isTooLarge ? new LimitError(`${name} takes too much memory to read, or has too much text.`) : error;
    },
  );
  if ('thrown' in outcome) throw new InputError(outcome.thrown.message);
  return PdfText.parse(outcome.returned);
}
