import type { AnswerBody } from '../../shared/contract/api.ts';
import { formatDuration } from '../../shared/core/duration.ts';
import { InputError } from '../../shared/core/errors.ts';
import { limits } from '../../shared/core/limits.ts';
import { details } from '../../shared/runs/access/audit.ts';
import { answerByKey } from '../../shared/runs/questions/answer-by-key.ts';
import { storeAnswer } from '../../shared/runs/questions/answer.ts';
import type { Runtime } from '../../shared/runs/runtime.ts';
import type { Service } from '../../shared/runs/service.ts';
import { LocalRuntime } from '../../shared/runtime/local/local-runtime.ts';
import type { RunStore } from '../../shared/storage/run-store.ts';
import { CommandAudit } from '../audit.ts';
import { openRuntime } from '../open-runtime.ts';
import { parseAnswer } from '../prompt.ts';
import type { AnswerFlags } from '../run-flags.ts';
import { log, printJson } from '../terminal.ts';

/** Handles `answer --key`. It does not wait for a run that another process or a stack is running. */
export async function answer(
  text: string,
  extra: string | undefined,
  flags: AnswerFlags & { key: string },
): Promise<number> {
  if (extra !== undefined) throw new InputError('With --key, give the answer alone, and no run id.');
  using runtime = await openRuntime(flags);
  const cipher = await runtime.cipher();
  const deliver = (store: RunStore, request: AnswerBody): Promise<void> =>
    runtime instanceof LocalRuntime
      ? storeAnswer(runtime.stores, store, cipher, request)
      : (runtime as Runtime as Service).answer(store, request);
  const note = { action: 'answer', detail: details.answerByKey() } as const;
  const store = await new CommandAudit(runtime.stores.storage).record(note, async (amend) => {
    const answered = await answerByKey(runtime.stores, cipher, { key: flags.key, answer: parseAnswer(text) }, deliver);
    amend({ detail: details.answerByKey(answered), run: await answered?.findRun() });
    return answered;
  });
  if (store && flags.stack === undefined && (await runtime.isAbandoned(store)))
    return await (await import('./run.ts')).resume(store.id, flags);

  log(
    store
      ? `The run ${store.id} has the answer.`
      : `No run is asking under that key. The answer is kept for ${formatDuration(limits.earlyAnswerMs)}.`,
  );
  if (flags.json) printJson({ runId: store?.id ?? null });
  return 0;
}
