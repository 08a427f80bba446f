import { asError } from '../shared/core/errors.ts';
import type { StartRequest } from '../shared/runs/lifecycle/start.ts';
import type { RunStore } from '../shared/storage/run-store.ts';
import { describeDifferences } from '../shared/testing/saved/report.ts';
import type { TestRecording } from '../shared/testing/saved/save.ts';
import { indent, log, warn } from './terminal.ts';

export { startRecording } from '../shared/testing/saved/save.ts';

/** It never throws: the run has happened, and an exit code that denied it could make someone submit again. */
export async function saveTest(recording: TestRecording, store: RunStore, request: StartRequest): Promise<void> {
  try {
    log('Saving the test, and replaying it once.', 'dim');
    const saved = await recording.save(store, request);
    const { folder, changing, webSockets, differences } = saved;
    log(`Saved the test in ${folder}.`);
    if (changing.length > 0)
      log(`These are new in every run, and are not compared:\n${indent(changing.join('\n'), '  ')}`);
    warn(
      'warning: Credentials, cookies and authorization headers are replaced, but page contents remain, as do inputs, uploads and downloads. Read the folder before you share it.',
    );
    if (webSockets.length > 0)
      warn(`warning: A replay has no WebSocket, and the run used one to ${webSockets.join(', ')}.`);
    if (differences.length === 0) return;
    warn(`warning: The test does not pass yet. Its replay differs from the run:`);
    warn(indent(describeDifferences(saved).join('\n'), '  '));
    warn('If a difference does not matter, write <any> in expected.json, or add its address to ignore in test.json.');
  } catch (error) {
    log(`Saving the test failed. ${asError(error).message}`, 'red');
  }
}
