import type { z } from 'zod';
import { abortable } from '../../core/async.ts';
import { asError, LimitError, StepwrightError } from '../../core/errors.ts';
import { formatBytes, limits } from '../../core/limits.ts';
import { toChild, toHost } from '../frames.ts';
import { callSchema, outcomeSchema, postSchema } from '../messages.ts';
import type { Call, Job, Outcome, Post, Reply, ScriptKind } from '../messages.ts';
import { SandboxProcess } from './child-process.ts';

const outcomeTooLarge = `The script's return value or error, together with its dictionary, is over the limit of ${formatBytes(limits.outcomeBytes)}. Keep large data in a file in workspace/.`;

/** Handles a script's messages. If either method throws, the script ends. */
export interface ScriptHost {
  onPost(post: Post, size: number): void;
  onCall(call: Call): Promise<Reply>;
}

export interface RunningScript {
  /** Rejects if the script was stopped from outside: by the signal, by a limit, or by `stop`. */
  outcome: Promise<Outcome>;
  send(kind: 'browser' | 'http', message: object): void;
  stop(reason: Error): void;
}

/** Runs scripts one at a time, each in a fresh isolate, in a child process that stays warm until it must be killed. */
export class Sandbox implements AsyncDisposable {
  readonly #first: ScriptKind;
  #child: SandboxProcess;
  #previousChildExit: Promise<unknown> = Promise.resolve();

  constructor(first: ScriptKind) {
    this.#first = first;
    this.#child = new SandboxProcess(first);
  }

  setKeepAlive(keepAlive: boolean): void {
    this.#child.setKeepAlive(keepAlive);
  }

  async prepare(signal: AbortSignal): Promise<void> {
    this.#replaceUnusableChild();
    await abortable(this.#child.ready, signal);
  }

  start(job: Job, host: ScriptHost, signal: AbortSignal): RunningScript {
    this.#replaceUnusableChild();
    const child = this.#child;
    const ended = Promise.withResolvers<Outcome>();
    const isRunning = (): boolean => child.listener === listener;
    const stop = (reason: unknown): void => {
      if (isRunning()) child.kill(asError(reason));
    };
    const onAbort = (): void => stop(signal.reason);
    const detach = (): void => {
      child.listener = undefined;
      signal.removeEventListener('abort', onAbort);
    };
    const listener = {
      onFrame: (kind: string, json: string): void => {
        try {
          if (kind === toHost.post) host.onPost(parseMessage(postSchema, json), json.length);
          else if (kind === toHost.call)
            host.onCall(parseMessage(callSchema, json)).then((reply) => child.reply(reply), stop);
          else if (json.length > limits.outcomeBytes) stop(new LimitError(outcomeTooLarge));
          else {
            ended.resolve(parseMessage(outcomeSchema, json));
            detach();
          }
        } catch (error) {
          stop(error);
        }
      },
      onDeath: (reason: Error): void => {
        detach();
        ended.reject(reason);
      },
    };
    child.listener = listener;
    signal.addEventListener('abort', onAbort);
    if (signal.aborted) onAbort();
    child.sendTogether(() => {
      child.send(toChild.script, job.script);
      if ('modules' in job) child.send(toChild.modules, job.modules);
      child.send(toChild.job, { ...job, modules: undefined });
    });
    return {
      outcome: ended.promise,
      send: (kind, message) => {
        if (isRunning()) child.send(toChild[kind], message);
      },
      stop,
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([this.#child.stop(), this.#previousChildExit]);
  }

  #replaceUnusableChild(): void {
    if (this.#child.isReusable) return;
    this.#previousChildExit = this.#child.stop();
    this.#child = new SandboxProcess(this.#first);
  }
}

function parseMessage<T>(schema: z.ZodType<T>, json: string): T {
  try {
    return schema.parse(JSON.parse(json));
  } catch (cause) {
    throw new StepwrightError('SandboxError', 'The script sent the host a message that is not valid.', { cause });
  }
}
