import { expect, test } from 'vitest';
import { openHome } from '../../shared/runtime/local/home.ts';
import { RunStore } from '../../shared/storage/run-store.ts';
import { user, workflowFolder } from '../support/cli.ts';
import { writeFiles } from '../support/folders.ts';
import { answerTheCode } from '../workflows/nightly-killing.ts';
import { fileUnderFaults, nightlyClaimsIn, rows, seed, startSite } from './claims-batch.ts';

test.for([1, 4])(
  `${rows} rows in %i lanes: none is sent twice, and each status is true (SEED=${seed})`,
  { timeout: 3_600_000 },
  async (lanes) => {
    let life;
    const site = await startSite({
      sendText: (code) => answerTheCode(home, code),
      kill: () => life.child.kill('SIGKILL'),
      kills: 8,
    });
    const me = user(site.portal.credentials);
    using home = await openHome({ STEPWRIGHT_HOME: me.home });
    const folder = workflowFolder(nightlyClaimsIn(lanes));
    async function live(...args) {
      life = me.start([...args, '--allow-host', site.gateway.host]);
      const { code, stderr } = await life.done;
      expect([0, 1, null], stderr).toContain(code);
    }

    await fileUnderFaults(`${lanes} lanes`, site, {
      stores: home,
      async start(csv) {
        writeFiles(me.cwd, { 'claims.csv': csv });
        await live('run', folder, '--upload', 'claims.csv', '--input', `portal=${site.gateway.url}`);
        return new RunStore(home.storage, life.runId());
      },
      resume: ({ id }) => live('resume', id),
    });
  },
);
