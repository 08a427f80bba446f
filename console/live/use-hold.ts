import { useEffect, useState } from 'react';
import { ApiError, type PageInput } from '../../shared/client/index.ts';
import { api, messageOf } from '../connection.ts';
import { holder } from './holder.ts';
import { InputQueue } from './input-queue.ts';
import { useTabVisible } from './use-tab-visible.ts';

/** The server frees a page 30 seconds after its holder's last request. */
const heartbeatMs = 10_000;

export type SendInput = (...inputs: PageInput[]) => void;

export interface Hold {
  isMine: boolean;
  problem: string | undefined;
  take: () => void;
  release: () => void;
  send: SendInput;
  /** Resolves when the server has all input, and throws if some was lost. */
  flush: () => Promise<void>;
  /** The time of the last input that could have changed something, from `performance.now()`. */
  actedAt: () => number;
}

/** This tab's hold on the page of a question. The caller's key must change with the question. */
export function useHold(runId: string, questionId: string): Hold {
  const isVisible = useTabVisible();
  const [isMine, setIsMine] = useState(holder.questionId === questionId);
  const [problem, setProblem] = useState<string>();
  const [actions] = useState(() => actionsFor(runId, questionId, setIsMine, setProblem));

  useEffect(() => {
    if (!isMine || !isVisible) return undefined;
    actions.send();
    const timer = setInterval(() => actions.send(), heartbeatMs);
    return () => clearInterval(timer);
  }, [actions, isMine, isVisible]);
  useEffect(() => actions.release, [actions]);
  return { ...actions, isMine, problem };
}

function actionsFor(
  runId: string,
  questionId: string,
  setIsMine: (isMine: boolean) => void,
  setProblem: (problem: string | undefined) => void,
): Omit<Hold, 'isMine' | 'problem'> {
  let actedAt = -Infinity;
  const isMine = (): boolean => holder.questionId === questionId;
  const request = (inputs: PageInput[], release?: boolean): Promise<void> =>
    api().sendInput(runId, { questionId, holder: holder.id, seq: ++holder.seq, inputs, release });
  const forget = (): void => {
    if (isMine()) holder.questionId = undefined;
    setIsMine(false);
  };
  const queue = new InputQueue(request, (error) => {
    const isRefused = error instanceof ApiError && error.status === 409;
    if (isRefused) forget();
    setProblem(isRefused ? error.message : `Your last input may not have reached the page. ${messageOf(error)}`);
  });

  return {
    take() {
      setProblem(undefined);
      request([]).then(
        () => {
          holder.questionId = questionId;
          setIsMine(true);
        },
        (error: unknown) => setProblem(messageOf(error)),
      );
    },
    release() {
      if (!isMine()) return;
      holder.questionId = undefined;
      // If this request fails, the hold runs out by itself.
      void queue
        .drained()
        .then(() => request([], true))
        .then(forget, forget);
    },
    send(...inputs) {
      if (!isMine()) return;
      if (inputs.some(({ type }) => type !== 'move' && type !== 'scroll')) {
        actedAt = performance.now();
        setProblem(undefined);
      }
      queue.add(...inputs);
    },
    async flush() {
      if (!(await queue.drained())) throw new Error('Look at the page, and then choose again.');
    },
    actedAt: () => actedAt,
  };
}
