import { expect, test } from 'vitest';
import { toEventLog } from '../../console/runs/event-log.ts';

test("a wait for a remote browser is shown until its own flow's step starts", () => {
  const waiting = { type: 'browser.waiting', flow: 'lane-2', text: 'Waiting.' };
  const started = (flow) => ({ type: 'step.started', flow, step: 0 });
  expect(toEventLog([waiting, started('lane-1')]).browserWait).toBe('Waiting.');
  expect(toEventLog([waiting, started('lane-2')]).browserWait).toBeUndefined();
});
