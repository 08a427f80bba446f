import { expect, test } from 'vitest';
import { runWorkflow } from '../support/engine.ts';
import { openBucket } from './jobs.ts';

test("deliver can name the caller's session values, and those that a script has set", async () => {
  const objectAt = await openBucket();
  const exec = () => {
    Session.setSessionValue('month', 'may');
    Files.writeFileSync('downloads/a', 'A');
  };
  const { id, error } = await runWorkflow(
    { deliver: 's3://books/${session.userID}/${session.month}/${session.requestID}', nodes: { main: { exec } } },
    { request: { userId: 'ada' } },
  );
  expect([error, String(await objectAt(`ada/may/${id}/a`))]).toEqual([null, 'A']);
});
