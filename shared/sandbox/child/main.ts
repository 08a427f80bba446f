// The process that holds isolates. It knows no secret and may be killed at any moment.
import { limits, MB } from '../../core/limits.ts';
import { readFrames, toChild, toHost, type PassedLimit } from '../frames.ts';
import { ScriptIsolate } from './isolate.ts';
import { die, writeFrame } from './pipes.ts';

// Room for V8's own bookkeeping, the messages on their way, and the next isolate.
const slackBytes = 192 * MB;
const leftoverBytes = 128 * MB;

let current: ScriptIsolate | undefined;
let watchdog: NodeJS.Timeout | undefined;
let next = newIsolate();
await next.ready();
const idleBytes = process.memoryUsage.rss();

function newIsolate(): ScriptIsolate {
  return new ScriptIsolate({ onLimit: giveUp, onOutcome: finish });
}

function start(job: string): void {
  current = next;
  current.deliver('job', job);
  next = newIsolate();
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
  (kind, json) => (kind === toChild.job ? start(json) : current?.deliver('browser', json)),
  () => giveUp('message'),
);
writeFrame(toHost.ready);
