import ivm from 'isolated-vm';
import { limits, MB } from '../../core/limits.ts';
import { toHost, type ExceededLimit } from '../frames.ts';
import type { Library, Receive, ScriptKind, Send, Thrown } from '../messages.ts';
import { evaluateModules } from './es-modules.ts';
import { compileGuest, compileLibrary } from './guest-code.ts';
import { readReply, writeFrame } from './pipes.ts';
import { Utilities } from './utilities.ts';

export interface IsolateEvents {
  /** `isBusy` says that the script has left work running on another thread. */
  onOutcome(json: string, isBusy: boolean): void;
  onLimit(limit: ExceededLimit): void;
}

/** A fresh isolate with the guest code loaded, for one script. Only strings go in and come out. */
export class ScriptIsolate {
  readonly #events: IsolateEvents;
  readonly #utilities = new Utilities((kind, json) => this.deliver(kind, json));
  readonly #isolate: ivm.Isolate;
  #booted: Promise<{ context: ivm.Context; receive: ivm.Reference<Receive> }>;
  #backlog = 0;
  #hasEnded = false;

  constructor(kind: ScriptKind, events: IsolateEvents) {
    this.#events = events;
    this.#isolate = new ivm.Isolate({
      memoryLimit: limits.scriptMemoryBytes / MB,
      onCatastrophicError: () => events.onLimit('memory'),
      onUnhandledRejection: (reason: unknown) => this.deliver('rejection', JSON.stringify(describe(reason))),
    });
    this.#booted = this.#boot(kind);
  }

  async ready(): Promise<void> {
    await this.#booted;
  }

  get usedLibraries(): Library[] {
    return [...this.#utilities.usedLibraries];
  }

  /** Call it before the job is delivered. A library that the guest compiles by itself takes ten times as long. */
  addLibraries(names: Library[]): void {
    this.#booted = this.#booted.then(async (booted) => {
      for (const name of names)
        await (await compileLibrary(this.#isolate, name)).run(booted.context, { release: true });
      return booted;
    });
  }

  deliver(kind: Parameters<Receive>[0], json: string): void {
    if (this.#hasEnded) return;
    if (++this.#backlog > limits.backlogMessages) this.#events.onLimit('backlog');
    this.#booted
      .then(({ receive }) => receive.apply(undefined, [kind, json]))
      .then(
        () => this.#backlog--,
        (error: unknown) => this.#fail(error),
      );
  }

  /** Runs a flow script's modules, after its job has been delivered. */
  evaluate(modules: string): void {
    this.#booted
      .then(({ context }) => evaluateModules(this.#isolate, context, modules))
      .catch((error: unknown) => this.#fail(error));
  }

  #fail(error: unknown): void {
    if (this.#hasEnded) return;
    // isolated-vm disposes of an isolate that exceeds its memory limit.
    if (this.#isolate.isDisposed) this.#events.onLimit('memory');
    else this.#end(JSON.stringify({ thrown: describe(error) }));
  }

  async #boot(kind: ScriptKind): Promise<{ context: ivm.Context; receive: ivm.Reference<Receive> }> {
    const context = await this.#isolate.createContext();
    const script = await compileGuest(this.#isolate, kind);
    await script.run(context, { release: true });
    // The guest sees a Callback as a plain function. A Reference is an isolated-vm object, which would allow an escape.
    const send = new ivm.Callback((kind: unknown, json: unknown) => this.#handleMessage(kind, json));
    const receive = await context.evalClosure('return __connect($0)', [send], { result: { reference: true } });
    return { context, receive: receive as ivm.Reference<Receive> };
  }

  #handleMessage(kind: unknown, json: unknown): string | undefined {
    // A line break would let a script forge the child's own frames.
    if (this.#hasEnded || typeof json !== 'string' || json.includes('\n')) return undefined;
    if (json.length > limits.messageBytes) this.#events.onLimit('message');
    switch (kind as Parameters<Send>[0]) {
      case 'utility':
        return this.#utilities.serve(json);
      case 'call':
        writeFrame(toHost.call, json);
        return readReply();
      case 'post':
        writeFrame(toHost.post, json);
        return undefined;
      case 'outcome':
        this.#end(json);
        return undefined;
    }
  }

  #end(outcome: string): void {
    this.#hasEnded = true;
    this.#utilities[Symbol.dispose]();
    setImmediate(() => this.#isolate.isDisposed || this.#isolate.dispose());
    this.#events.onOutcome(outcome, this.#utilities.isBusy);
  }
}

function describe(reason: unknown): Thrown {
  const { name, message, stack = '' } = reason instanceof Error ? reason : { name: 'Error', message: String(reason) };
  return { name, message, stack };
}
