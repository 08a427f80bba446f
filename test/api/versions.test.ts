import { strFromU8, unzipSync } from 'fflate';
import { expect, inject, test } from 'vitest';
import { openApi } from './server.ts';

const { call, client } = await openApi();
const name = 'prüfung files';
const path = `/workflows/${encodeURIComponent(name)}/versions`;

test("a run's version is listed, described, compared and downloaded, but only under its own workflow", async () => {
  const { version } = await client.run(name);
  const [listed] = (await call(`GET ${path}`)).body.items;
  expect(listed).toMatchObject({ id: version, isCurrent: true, items: null });
  expect(listed.ok).toBeGreaterThan(0);
  expect((await call(`GET ${path}/${version.slice(0, 8)}`)).body).toEqual(await client.workflow(name));
  expect((await call(`GET ${path}/${version}/diff`)).body).toEqual({ from: version, to: version, files: [] });

  const zip = unzipSync(await (await fetch(await client.versionUrl(name, version))).bytes());
  expect(Object.keys(zip).sort()).toEqual([`${name}/src/scripts/main.js`, `${name}/workflow.yaml`]);
  expect(strFromU8(zip[`${name}/workflow.yaml`])).toContain('main.js');

  const restored = await call(`POST ${path}/${version}/restore`);
  expect([restored.status, restored.body]).toMatchObject(
    inject('sharedStack') ? [409, { detail: expect.stringContaining('deploy') }] : [200, { files: [] }],
  );
  for (const rest of ['', '/files', '/diff'])
    expect((await call(`GET /workflows/echo/versions/${version}${rest}`)).status).toBe(404);
  expect((await call(`GET /workflows/echo/versions/current/diff?to=${version}`)).status).toBe(404);
});
