import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { limits, MB } from '../../shared/core/limits.ts';
import { runWorkflow } from '../support/engine.ts';
import { site } from '../support/site.ts';
import { taking, to } from '../support/workflows.ts';

test('the responses of page.request count as they are unpacked, until they are disposed of', async () => {
  const { scriptMemoryBytes } = limits;
  limits.scriptMemoryBytes = 5 * MB;
  onTestFinished(() => void (limits.scriptMemoryBytes = scriptMemoryBytes));
  const portal = await site({
    '/plain': (_request, response) => response.end(Buffer.alloc(2 * MB)),
    '/packed': (_request, response) =>
      response.setHeader('content-encoding', 'gzip').end(gzipSync(Buffer.alloc(2 * MB))),
  });
  const disposes = async ({ page, args }) => {
    for (const path of ['plain', 'packed', 'plain', 'packed'])
      await (await page.request.get(`${args.site}/${path}`)).dispose();
  };
  const keeps = async ({ page, args }) => {
    for (const path of ['plain', 'packed', 'packed', 'never']) await page.request.get(`${args.site}/${path}`);
  };
  const inputs = taking('site');
  const nodes = { disposes: { run: disposes, inputs, transitions: to('keeps') }, keeps: { run: keeps, inputs } };
  const { error } = await runWorkflow({ captureFailures: false, nodes }, { site: portal });
  expect(error).toMatchObject({ node: 'keeps', message: expect.stringContaining('memory limit of 5 MB') });
  expect(portal.requests).toHaveLength(7);
});
