import type { Socket } from 'node:net';
import { spawn, type ChildProcess } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { ignore, LimitError, StepwrightError, Stop } from '../../core/errors.ts';
import { formatBytes, limits } from '../../core/limits.ts';
import { packageFile } from '../../core/package-files.ts';
import { readFrames, replyDescriptor, toHost, type ExceededLimit } from '../frames.ts';
import type { ScriptKind } from '../messages.ts';

export const limitMessages: Record<ExceededLimit, string> = {
  memory: `The script exceeded its memory limit of ${formatBytes(limits.scriptMemoryBytes)}. Process large data in chunks.`,
  message: `A message to or from the script exceeded the size limit of ${formatBytes(limits.messageBytes)}. Put large data in a file.`,
  backlog:
    'The script flooded the host: replies and events exceeded the backlog limit before it read them. Await each call.',
};

// isolated-vm requires --no-node-snapshot. --no-lazy completes the guest's code cache, so no isolate recompiles it.
const nodeFlags = ['--no-node-snapshot', '--no-lazy'];

/** Something outside Stepwright has killed the process, such as a person or the kernel when memory runs out. */
export class SandboxKilled extends Stop {
  constructor(signal: string) {
    super('Interrupted', `The script's sandbox was killed from outside (${signal}).`);
  }
}

// A script can make V8 crash, but it cannot cause these.
const outsideSignals = ['SIGKILL', 'SIGTERM', 'SIGINT', 'SIGHUP', 'SIGQUIT'];

export interface ChildListener {
  onFrame(kind: string, json: string): void;
  onDeath(reason: Error): void;
}

/** The host's end of the pipes to one child. */
export class SandboxProcess {
  readonly ready: Promise<void>;
  listener: ChildListener | undefined;
  readonly #child: ChildProcess;
  readonly #pipes: { input: Writable; replies: Writable };
  readonly #exited: Promise<unknown>;
  #deathReason: Error | undefined;
  #needsRestart = false;

  /** `first` is the kind of script that the child boots its first isolate for. */
  constructor(first: ScriptKind) {
    this.#child = spawn(process.execPath, [...nodeFlags, packageFile('dist/sandbox/child.js'), first], {
      // On Lambda, Node finds its own libraries through this.
      env: { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
      // The child has its own process group, so that Ctrl-C reaches only the host. It exits when its pipes close.
      detached: true,
      windowsHide: true,
    });
    const [input, output, errors] = this.#child.stdio as unknown as [Writable, Readable, Readable];
    const replies = this.#child.stdio[replyDescriptor] as Writable;
    this.#pipes = { input: input.on('error', ignore), replies: replies.on('error', ignore) };

    const started = Promise.withResolvers<undefined>();
    this.ready = started.promise;
    this.ready.catch(ignore);
    let stderr = '';
    errors.setEncoding('utf8').on('data', (text: string) => (stderr = (stderr + text).slice(0, 4000)));
    this.#child.on('error', (error) => (stderr += error.message));
    this.#exited = new Promise((resolve) => this.#child.on('close', resolve)).then(() => {
      const { signalCode, exitCode } = this.#child;
      const detail = `${signalCode ?? `exit code ${exitCode}`}) ${stderr}`.trim();
      const killed = signalCode && outsideSignals.includes(signalCode) ? new SandboxKilled(signalCode) : undefined;
      started.reject(
        killed ?? new StepwrightError('SandboxError', `The sandbox did not start. Run "doctor". (${detail}`),
      );
      // V8 aborts the whole process when a Map or an array outgrows the heap.
      if (/out of memory|invalid (table )?size|OOM|is_heap_oom/i.test(stderr)) this.#killForLimit('memory');
      else this.kill(killed ?? new StepwrightError('SandboxError', `The script's sandbox process died (${detail}`));
    });

    const onFrame = (kind: string, json: string): void => {
      if (this.#deathReason) return;
      if (kind === toHost.ready) started.resolve(undefined);
      else if (kind === toHost.needsRestart) this.#needsRestart = true;
      else if (kind === toHost.overLimit) this.#killForLimit(json.slice(1, -1) as ExceededLimit);
      else this.listener?.onFrame(kind, json);
    };
    readFrames(output, limits.messageBytes, onFrame, () => this.#killForLimit('message'));
  }

  get isReusable(): boolean {
    return !this.#deathReason && !this.#needsRestart;
  }

  /** Sets whether the child keeps this process's event loop alive. The child exits by itself when this process ends. */
  setKeepAlive(keepAlive: boolean): void {
    for (const handle of [this.#child, ...(this.#child.stdio as unknown as Socket[])])
      handle[keepAlive ? 'ref' : 'unref']();
  }

  send(kind: string, message: unknown): void {
    if (this.#deathReason) return;
    const json = JSON.stringify(message);
    if (json.length > limits.messageBytes) this.#killForLimit('message');
    else if (this.#pipes.input.writableLength > limits.backlogBytes) this.#killForLimit('backlog');
    else this.#pipes.input.write(`${kind}${json}\n`);
  }

  /** What `sendAll` sends goes in one write, so the child wakes once. */
  sendTogether(sendAll: () => void): void {
    this.#pipes.input.cork();
    sendAll();
    this.#pipes.input.uncork();
  }

  reply(message: unknown): void {
    this.#pipes.replies.write(`${JSON.stringify(message)}\n`);
  }

  /** No frame of this child is read after this call. */
  kill(reason: Error): void {
    if (this.#deathReason) return;
    this.#deathReason = reason;
    this.#child.kill('SIGKILL');
    this.listener?.onDeath(reason);
  }

  async stop(): Promise<void> {
    this.kill(new StepwrightError('SandboxError', 'The sandbox was stopped.'));
    await this.#exited;
  }

  #killForLimit(limit: ExceededLimit): void {
    this.kill(new LimitError(limitMessages[limit]));
  }
}
