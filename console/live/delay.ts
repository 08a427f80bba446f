/** Waits until `ms` have passed since `startedAt`, which is a time from `performance.now()`. */
export function delay(ms: number, startedAt = performance.now()): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, startedAt + ms - performance.now()));
}
