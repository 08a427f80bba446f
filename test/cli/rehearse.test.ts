import { expect, test } from 'vitest';
import { user, workflowFolder } from '../support/cli.ts';
import { writeFiles } from '../support/folders.ts';
import { site } from '../support/site.ts';
import { workflowFiles } from '../support/workflows.ts';

test('a rehearsal says what it is everywhere, and the event that started one still starts the real run', async () => {
  const portal = await site();
  const workflow = (rehearse) => ({
    triggers: [{ event: { source: ['billing'] }, inputs: { site: portal.url }, rehearse }],
    webhooks: [{ url: `${portal.url}/hook`, secret: '##SECRET##' }],
    nodes: { pay: { exec: async () => void (await Http.post(`${dictionary.site}/pay`, '')) } },
    files: { 'event.json': '{ "id": "1", "source": "billing" }' },
  });
  const [dir, { cli }] = [workflowFolder(workflow(true)), user({ STEPWRIGHT_CREDENTIAL_SECRET: 'a long secret' })];
  const fire = () => cli('trigger', dir, `${dir}/event.json`, '--allow-host', portal.host, '--json');

  const { code, stderr } = await cli('run', dir, '--rehearse', '--allow-host', portal.host);
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^Rehearsal \S+ of[^]*■ pay[^]*Rehearsal completed/)]);
  expect((await fire()).json).toMatchObject({ isRehearsal: true, outcome: 'rehearsed' });
  expect(portal.hits('/pay')).toEqual([]);
  writeFiles(dir, workflowFiles(workflow(false)));
  expect((await fire()).json.outcome).toBe('success');
  expect(portal.hits('/pay')).toHaveLength(1);
  expect(portal.hits('/hook').map(({ body }) => JSON.parse(body))).toMatchObject([
    { type: 'rehearsal.ended', isRehearsal: true, ok: true },
    { type: 'rehearsal.ended' },
    { type: 'run.ended' },
  ]);
});
