// The process that holds isolates. It knows no secret and may be killed at any moment.
import { limits, MB } from '../../core/limits.ts';
import { readFrames, toChild, toHost, type PassedLimit } from '../frames.ts';
import type { ScriptKind } from '../messages.ts';
import { ScriptIsolate } from './isolate.ts';
import { die, writeFrame } from './pipes.ts';

// Room for V8's own bookkeeping, the messages on their way, and the next isolate.
const slackBytes = 192 * MB;
const leftoverBytes = 128 * MB;

let current: ScriptIsolate | undefined;
let watchdog: NodeJS.Timeout | undefined;
/** They come just before a flow script's job. */
let modules: string | undefined;
/** Isolates that are booted ahead of time, of the kinds that have been asked for. */
const spare = new Map<ScriptKind, ScriptIsolate>();

await bootSpare(process.argv[2] as ScriptKind).ready();
const idleBytes = process.memoryUsage.rss();

function bootSpare(kind: ScriptKind): ScriptIsolate {
  const isolate = new ScriptIsolate(kind, { onLimit: giveUp, onOutcome: finish });
  spare.set(kind, isolate);
  return isolate;
}

function start(job: string): void {
  const kind = modules === undefined ? 'page' : 'flow';
  current = spare.get(kind) ?? bootSpare(kind);
  current.deliver('job', job);
  if (modules !== undefined) current.evaluate(modules);
  modules = undefined;
  bootSpare(kind);
  // Some allocations escape the isolate's own limit. This thread stays free while a script runs, so it can watch.
  watchdog = setInterval(() => {
    if (process.memoryUsage.rss() > idleBytes + limits.scriptMemoryBytes + slackBytes) giveUp('memory');
  }, 25);
}

function finish(outcome: string): void {
  clearInterval(watchdog);
  current = undefined;
  // Memory that one script leaves behind would count against the next.
  if (process.memoryUsage.rss() > idleBytes + leftoverBytes) writeFrame(toHost.wornOut);
  writeFrame(toHost.outcome, outcome);
}

function giveUp(limit: PassedLimit): void {
  writeFrame(toHost.overLimit, JSON.stringify(limit));
  die();
}

readFrames(
  process.stdin.on('end', die),
  limits.backlogBytes,
  (kind, json) => {
    if (kind === toChild.modules) modules = json;
    else if (kind === toChild.job) start(json);
    else current?.deliver(kind === toChild.http ? 'http' : 'browser', json);
  },
  () => giveUp('message'),
);
writeFrame(toHost.ready);
