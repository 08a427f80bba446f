// The child process that hosts the isolates. It holds no secrets, and may be killed at any moment.
import { limits, MB } from '../../core/limits.ts';
import { readFrames, toChild, toHost, type ExceededLimit } from '../frames.ts';
import type { Library, ScriptKind } from '../messages.ts';
import { ScriptIsolate, type IsolateEvents } from './isolate.ts';
import { killSelf, writeFrame } from './pipes.ts';

// This allows for V8's own overhead, the messages in transit and the spare isolates.
const slackBytes = 192 * MB;
const leftoverBytes = 128 * MB;

/** Isolates that are booted ahead of time and have run nothing. */
const spares: Record<ScriptKind, ScriptIsolate[]> = { page: [], flow: [] };
/** A flow script can finish before the next isolate has booted, so flow scripts have two spares. */
const spareCounts: Record<ScriptKind, number> = { page: 1, flow: 2 };
const events: IsolateEvents = { onLimit: exitForLimit, onOutcome: finish };

let current: ScriptIsolate | undefined;
let watchdog: NodeJS.Timeout | undefined;
/** A flow script's modules, which arrive just before its job. */
let modules: string | undefined;
let script = '';
/** The libraries that each recent script has used. It is likely to use them again. */
const librariesOf = new Map<string, Library[]>();
const rememberedScripts = 200;
let kind = process.argv[2] as ScriptKind;
spares[kind].push(new ScriptIsolate(kind, events));
await spares[kind][0]?.ready();
const idleBytes = process.memoryUsage.rss();

function refillSpares(): void {
  while (spares[kind].length < spareCounts[kind]) spares[kind].push(new ScriptIsolate(kind, events));
}

function start(job: string): void {
  kind = modules === undefined ? 'page' : 'flow';
  current = spares[kind].shift() ?? new ScriptIsolate(kind, events);
  current.addLibraries(librariesOf.get(script) ?? []);
  current.deliver('job', job);
  if (modules !== undefined) current.evaluate(modules);
  modules = undefined;
  // The isolate's limit misses some allocations. This thread is free while a script runs, so it polls the memory use.
  watchdog = setInterval(() => {
    if (process.memoryUsage.rss() > idleBytes + limits.scriptMemoryBytes + slackBytes) exitForLimit('memory');
    // Creating an isolate blocks this thread, so it is delayed until now to keep short scripts fast.
    refillSpares();
  }, 25);
}

function finish(outcome: string, isBusy: boolean): void {
  clearInterval(watchdog);
  if (librariesOf.size > rememberedScripts) librariesOf.clear();
  librariesOf.set(script, current?.usedLibraries ?? []);
  current = undefined;
  // Memory or work that one script leaves behind would count against the next.
  if (isBusy || process.memoryUsage.rss() > idleBytes + leftoverBytes) writeFrame(toHost.needsRestart);
  writeFrame(toHost.outcome, outcome);
  setImmediate(refillSpares);
}

function exitForLimit(limit: ExceededLimit): void {
  writeFrame(toHost.overLimit, JSON.stringify(limit));
  killSelf();
}

readFrames(
  process.stdin.on('end', killSelf),
  limits.backlogBytes,
  (kind, json) => {
    if (kind === toChild.script) script = json;
    else if (kind === toChild.modules) modules = json;
    else if (kind === toChild.job) start(json);
    else current?.deliver(kind === toChild.http ? 'http' : 'browser', json);
  },
  () => exitForLimit('message'),
);
writeFrame(toHost.ready);
