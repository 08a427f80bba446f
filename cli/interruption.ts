import { tell } from './terminal.ts';

/** The signal aborts at the first Ctrl-C, and the second ends the process. */
export function listenForInterruption(note: string): { signal: AbortSignal; exitCode: number } {
  const controller = new AbortController();
  const interruption = { signal: controller.signal, exitCode: 1 };
  let firstAt = Infinity;
  for (const [name, exitCode] of Object.entries({ SIGHUP: 129, SIGINT: 130, SIGTERM: 143 })) {
    process.on(name, () => {
      // One Ctrl-C arrives twice under npm, so only a later one means "at once".
      if (Date.now() - firstAt > 500) process.exit(exitCode);
      if (controller.signal.aborted) return;
      firstAt = Date.now();
      interruption.exitCode = exitCode;
      tell(`${note} Press Ctrl-C again to stop at once.`, 'yellow');
      controller.abort();
    });
  }
  return interruption;
}
