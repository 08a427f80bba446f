// `npm run cloud [-- FOLDER… --allow-host HOST]`: deploys workflows to the offline cloud, and runs it beside the demo portal.
import fs from 'node:fs';
import path from 'node:path';
import { Command } from 'commander';
import { checkLambdaAllowedHost } from '../../../shared/network/lambda-policy.ts';
import { account, startPortal } from '../../sites/portal/portal.ts';
import { bootstrap, deploy } from './cdk.ts';
import { startCloud } from './cloud.ts';
import { offlineEnvironment } from './environment.ts';
import { startGateway } from './gateway.ts';
import { install, whatIsMissing } from './install.ts';

function giveUp(message) {
  console.error(message);
  process.exit(1);
}

const command = new Command('npm run cloud --')
  .argument('[folder...]', "a workflow's folder, or a folder of workflows", ['workflows'])
  .option(
    '--allow-host <host>',
    'let runs reach a private HOST, HOST:PORT or CIDR range; repeatable',
    (host, earlier = []) => [...earlier, host],
  )
  .parse();
const [[workflows], { allowHost = [] }] = [command.processedArgs, command.opts()];
try {
  allowHost.forEach(checkLambdaAllowedHost);
} catch (error) {
  giveUp(error.message);
}

const missing = whatIsMissing();
if (missing) giveUp(`The offline cloud cannot start. ${missing}`);
install();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit());

console.error('Starting the offline cloud, and running "cdk bootstrap" and "cdk deploy"…');
const [cloud, portal] = await Promise.all([startCloud(), startPortal()]);
await bootstrap(cloud)
  .then(() => deploy(cloud, { stack: 'Stepwright', workflows, allowHosts: [portal.host, ...allowHost] }))
  .catch((error) => giveUp(error.message));

const gateway = await startGateway(cloud, 'Stepwright_api');
const settings = path.join(cloud.folder, 'settings.sh');
const exports = Object.entries(offlineEnvironment(cloud.url)).map(([name, value]) => `export ${name}=${value}\n`);
fs.writeFileSync(settings, `unset AWS_PROFILE AWS_SESSION_TOKEN\n${exports.join('')}`);

const stepwright = 'npm run -s stepwright -- --stack Stepwright';
const runTheExample = `printf %s '${account.username}' | ${stepwright} profile set demo USERNAME
  printf %s '${account.password}' | ${stepwright} profile set demo PASSWORD
  ${stepwright} run file-claims --profile demo --inputs workflows/file-claims/claims.yaml --input portal=${portal.url}`;
console.log(`
The offline cloud is at ${cloud.url}, its API at ${gateway.url}, and the demo portal at ${portal.url}. In another terminal:

  . ${settings}
  ${command.args.length === 0 ? runTheExample : `${stepwright} run WORKFLOW`}

The functions' logs are in ${cloud.folder}. Ctrl-C ends it all, and keeps nothing.`);
