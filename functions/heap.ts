import v8 from 'node:v8';

/**
 * Lambda sizes V8's heap as if Node had the function's memory to itself, so garbage piles up where Chromium needs room.
 * Its flags override NODE_OPTIONS. V8 reads these two at each collection, so they can still be set.
 */
export function keepHeapSmall(): void {
  v8.setFlagsFromString('--semi-space-growth-factor=1');
  v8.setFlagsFromString('--heap-growing-percent=30');
}
