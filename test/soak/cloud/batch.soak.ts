import { beforeAll, test } from 'vitest';
import { answerByKey } from '../../../shared/runs/questions/answer-by-key.ts';
import { deployMs, openAccount } from '../../cloud/account.ts';
import { account } from '../../sites/portal/portal.ts';
import { requestOf } from '../../support/runs.ts';
import { ended } from '../../support/stack.ts';
import { fileUnderFaults, nightlyClaimsIn, rows, seed, startSite } from '../claims-batch.ts';

const cloud = await openAccount();
beforeAll(cloud.bootstrap, deployMs);

function killARunner(random) {
  const runners = cloud.lambda.workers.filter(
    ({ config, event, isDead }) => config.FunctionName.endsWith('_runner') && event && !isDead,
  );
  if (runners.length > 0) runners[random(runners.length)].kill();
  return runners.length > 0;
}

test.for([1, 4])(
  `${rows} rows in %i lanes of a stack: none is sent twice, and each status is true (SEED=${seed})`,
  { timeout: 3_600_000 },
  async (lanes) => {
    const sendText = async (answer) =>
      answerByKey(stack.stores, await stack.cipher(), { key: 'payer-sms', answer }, (...args) => stack.answer(...args));
    const site = await startSite({ sendText, kill: killARunner, kills: 3 });
    const stack = await cloud.deploy({
      stack: `Lanes${lanes}`,
      workflows: { [`claims-${lanes}`]: nightlyClaimsIn(lanes) },
      allowHosts: site.gateway.host,
    });
    for (const [key, value] of Object.entries(account))
      await stack.profiles.set('clinic', key.toUpperCase(), { value });

    await fileUnderFaults(`${lanes} lanes of a stack`, site, {
      stores: stack.stores,
      async start(csv) {
        const request = requestOf({ inputs: { portal: site.gateway.url }, uploads: { 'claims.csv': csv } });
        const store = await stack.start(await stack.bundleOf(`claims-${lanes}`), { ...request, profile: 'clinic' });
        return (await ended(store)).store;
      },
      resume: (store) => stack.resume(store, {}).then(() => ended(store)),
    });
  },
);
