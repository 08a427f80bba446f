// The one stack on which the tests for both runtimes run a second time.
import { randomInt } from 'node:crypto';
import path from 'node:path';
import { writeServedWorkflows } from '../api/workflows.ts';
import { listen } from '../sites/server.ts';
import { deployedGraphs } from '../properties/graphs.ts';
import { writeFiles } from '../support/folders.ts';
import { workflowFiles } from '../support/workflows.ts';
import { bootstrap, deploy } from './offline/cdk.ts';
import { startCloud } from './offline/cloud.ts';
import { startGateway } from './offline/gateway.ts';
import { install } from './offline/install.ts';

export async function setup(project) {
  install();
  const cloud = await startCloud();
  // On Lambda a loopback port must be allowed by its number, so the tests' sites choose among these.
  const first = randomInt(20_000, 30_000);
  const ports = Array.from({ length: 100 }, (_, index) => first + index);
  const workflows = [
    'workflows/file-claims',
    'workflows/monthly-invoices',
    ...writeServedWorkflows(path.join(cloud.folder, 'workflows')),
    ...deployedGraphs().map(([name, graph]) => {
      writeFiles(path.join(cloud.folder, name), workflowFiles(graph));
      return path.join(cloud.folder, name);
    }),
  ];
  const models = await listen(forwardToATestsModel);
  try {
    await bootstrap(cloud);
    await deploy(cloud, {
      stack: 'Shared',
      workflows,
      modelUrl: `${models.url}/v1`,
      buckets: ['books'],
      allowHosts: ports.map((port) => `127.0.0.1:${port}`),
    });
  } catch (error) {
    cloud.stop();
    throw error;
  }
  const gateway = await startGateway(cloud, 'Shared_api');
  // Twenty requests come at once.
  cloud.lambda.slots = 40;
  project.provide('sharedStack', {
    url: cloud.url,
    apiUrl: gateway.url,
    name: 'Shared',
    machine: 'file-claims',
    ports,
  });

  return async () => {
    await Promise.all([gateway.close(), models.close()]);
    cloud.stop();
    // One test delivers to this bucket, to see it refused.
    const denied = cloud.denied.filter((denial) => !denial.includes('arn:aws:s3:::other/'));
    if (denied.length === 0) return;
    process.exitCode = 1;
    throw new Error(`Calls were denied:\n${denied.join('\n')}`);
  };
}

/** The stack has one address for models, and each test has a model of its own, named after its port. */
async function forwardToATestsModel({ path, body }, response) {
  const port = Number(JSON.parse(body).model.replace('port-', ''));
  const reply = await fetch(`http://127.0.0.1:${port}${path}`, { method: 'POST', body });
  response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
}
