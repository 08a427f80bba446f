import fs from 'node:fs';
import { expect, test } from 'vitest';
import { user, workflowFolder } from '../support/cli.ts';

const nodes = { greet: { run: ({ page }) => page.setContent('<h1>Hello</h1>') } };

test('show --evidence saves what run --evidence has kept, and says that a trace is not masked', async () => {
  const { cli, cwd } = user();
  const folder = workflowFolder({ nodes });
  const { id } = (await cli('run', folder, '--evidence', 'full', '--json')).json;
  expect((await cli('show', id, '--evidence', 'seen')).stderr).toContain('A trace is not masked');
  expect(fs.readdirSync(`${cwd}/seen`)).toEqual(['000001-greet.jpg', '000001-unmasked-trace.zip', 'evidence.jsonl']);
  expect(JSON.parse(fs.readFileSync(`${cwd}/seen/evidence.jsonl`, 'utf8'))).toMatchObject({
    picture: '000001-greet.jpg',
    trace: '000001-unmasked-trace.zip',
    actions: [{ action: 'setContent' }],
  });
  expect(await cli('run', folder, '--evidence', 'all')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('failures, steps, full'),
  });
});

test("a trigger's level overrides its workflow's", async () => {
  const { cli, cwd } = user();
  const folder = workflowFolder({ evidence: 'steps', triggers: [{ every: '1h', evidence: 'failures' }], nodes });
  fs.writeFileSync(`${cwd}/event.json`, '{ "detail-type": "Scheduled Event", "time": "2027-01-01T00:00:00Z" }');
  const { id, ok } = (await cli('trigger', folder, 'event.json', '--json')).json;
  expect([ok, (await cli('show', id, '--evidence', 'seen')).stderr]).toEqual([
    true,
    expect.stringContaining('has no evidence'),
  ]);
});
