import { BaseSequencer } from 'vitest/node';

/** The files that take longest, in order. One that started last would run alone at the end. */
const slowest = [
  'workflows/unattended',
  'docs/tutorial',
  'sandbox/limits',
  'sandbox/parity',
  'infra/synth',
  'cli/interruptions',
  'authoring/loop',
  'authoring/writing',
  'console/takeover',
  'cli/flows',
].map((name) => `/test/${name}.test.ts`);

/** Vitest's own order goes by the last run's times, which a new checkout does not have. */
export class SlowestFirst extends BaseSequencer {
  async sort(files) {
    const rest = await super.sort(files);
    const first = slowest.flatMap((name) => rest.filter(({ moduleId }) => moduleId.endsWith(name)));
    return [...new Set([...first, ...rest])];
  }
}
