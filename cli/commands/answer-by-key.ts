import type { AnswerBody } from '../../shared/contract/api.ts';
import { formatDuration } from '../../shared/core/duration.ts';
import { InputError } from '../../shared/core/errors.ts';
import { limits } from '../../shared/core/limits.ts';
import { answerByKey } from '../../shared/runs/questions/answer-by-key.ts';
import { storeAnswer } from '../../shared/runs/questions/answer.ts';
import type { Runtime } from '../../shared/runs/runtime.ts';
import type { Service } from '../../shared/runs/service.ts';
import { LocalRuntime } from '../../shared/runtime/local/local-runtime.ts';
import type { RunStore } from '../../shared/storage/run-store.ts';
import { openRuntime } from '../open-runtime.ts';
import { answerIn } from '../prompt.ts';
import type { AnswerFlags } from '../run-flags.ts';
import { printJson, tell } from '../terminal.ts';

/** Handles `answer --key`. It does not wait for a run that another process or a stack is running. */
export async function answer(
  written: string,
  extra: string | undefined,
  flags: AnswerFlags & { key: string },
): Promise<number> {
  if (extra !== undefined) throw new InputError('With --key, give the answer alone, and no run id.');
  using driver = await openRuntime(flags);
  const cipher = await driver.cipher();
  const give = (store: RunStore, request: AnswerBody): Promise<void> =>
    driver instanceof LocalRuntime
      ? storeAnswer(store, cipher, request)
      : (driver as Runtime as Service).answer(store, request);
  const store = await answerByKey(driver.stores, cipher, { key: flags.key, answer: answerIn(written) }, give);
  if (store && flags.stack === undefined && (await driver.isAbandoned(store)))
    return await (await import('./run.ts')).resume(store.id, flags);

  tell(
    store
      ? `The run ${store.id} has the answer.`
      : `No run is asking under that key. The answer is kept for ${formatDuration(limits.earlyAnswerMs)}.`,
  );
  if (flags.json) printJson({ runId: store?.id ?? null });
  return 0;
}
