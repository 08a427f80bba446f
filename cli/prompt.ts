// Reads what the user types: answers to a run's questions, and secrets.
import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AnswerBody } from '../shared/contract/api.ts';
import { asError, ignore, InputError } from '../shared/core/errors.ts';
import type { Json } from '../shared/core/json.ts';
import { limits } from '../shared/core/limits.ts';
import { decodeText } from '../shared/core/text.ts';
import { openQuestions } from '../shared/runs/lifecycle/record.ts';
import type { RunStore } from '../shared/storage/run-store.ts';
import { readJson, typesOf } from '../shared/workflow/schemas/coerce.ts';
import { log } from './terminal.ts';

export const hasTerminal = process.stdin.isTTY && process.stderr.isTTY;

/** Parses the text as JSON if it is valid JSON. Other text, such as a code with a leading zero, is kept as it is. */
export function parseAnswer(text: string): Json {
  const value = readJson(text);
  return value === undefined ? text : value;
}

/** Prompts for each of the run's questions until it is disposed. It does nothing without a terminal. */
export function promptFor(store: RunStore, answer: (request: AnswerBody) => Promise<void>): AsyncDisposable {
  const done = new AbortController();
  const asking = (async (): Promise<void> => {
    while (hasTerminal && !done.signal.aborted) {
      await askOnce(store, answer, done.signal).catch(
        (error: unknown) => done.signal.aborted || log(asError(error).message, 'red'),
      );
      await sleep(300, undefined, { signal: done.signal }).catch(ignore);
    }
  })();
  return { [Symbol.asyncDispose]: () => (done.abort(), asking) };
}

async function askOnce(
  store: RunStore,
  answer: (request: AnswerBody) => Promise<void>,
  done: AbortSignal,
): Promise<void> {
  const [question] = (await store.run()).status === 'waiting' ? await openQuestions(store) : [];
  if (!question) return;
  for (const { answer, label } of question.takeover?.choices ?? []) log(`  ${answer}: ${label}`);
  const settled = new AbortController();
  using _watch = setInterval(() => {
    void openQuestions(store).then((open) => open.some(({ id }) => id === question.id) || settled.abort(), ignore);
  }, 500);
  // Raw mode stays off, so that Ctrl-C still sends SIGINT to the process.
  using lines = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const typed = await lines
    .question(`Your answer to ${question.node}: `, { signal: AbortSignal.any([done, settled.signal]) })
    .catch(ignore);
  if (typed === undefined) return;
  await answer({
    questionId: question.id,
    answer: typesOf(question.schema).join() === 'string' ? typed : parseAnswer(typed),
  });
}

/** Reads a secret from a hidden prompt, or from piped stdin without its final line break. */
export function readSecret(question: string): Promise<string> {
  return process.stdin.isTTY ? promptHidden(question) : readPipedValue();
}

async function readPipedValue(): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of process.stdin) {
    bytes = Buffer.concat([bytes, chunk as Buffer]);
    // Reading stops here, because this much is already rejected as too long.
    if (bytes.length > 2 * limits.credentialBytes) return bytes.toString();
  }
  return decodeText(bytes, 'The value').replace(/(\r\n?|\n)$/, '');
}

async function promptHidden(question: string): Promise<string> {
  const discard = new Writable({ write: (_chunk, _encoding, done) => done() });
  using prompt = createInterface({ input: process.stdin, output: discard, terminal: true });
  process.stderr.write(question);
  try {
    return await prompt.question('');
  } catch (cause) {
    throw new InputError('No value was given. Nothing was stored.', { cause });
  } finally {
    process.stderr.write('\n');
  }
}
