// The one stack on which the tests for both drivers run a second time.
import { randomInt } from 'node:crypto';
import { bootstrap, deploy } from './offline/cdk.ts';
import { startCloud } from './offline/cloud.ts';
import { install } from './offline/install.ts';

export async function setup(project) {
  install();
  const cloud = await startCloud();
  // On Lambda a loopback port must be allowed by its number, so the tests' sites choose among these.
  const first = randomInt(20_000, 30_000);
  const ports = Array.from({ length: 100 }, (_, index) => first + index);
  await bootstrap(cloud);
  await deploy(cloud, {
    stack: 'Shared',
    workflows: 'workflows/file-claims',
    allowHosts: ports.map((port) => `127.0.0.1:${port}`),
  });
  project.provide('sharedStack', { url: cloud.url, name: 'Shared', machine: 'file-claims', ports });

  return () => {
    cloud.stop();
    if (cloud.denied.length === 0) return;
    process.exitCode = 1;
    throw new Error(`Calls were denied:\n${cloud.denied.join('\n')}`);
  };
}
