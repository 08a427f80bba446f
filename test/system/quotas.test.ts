import fs from 'node:fs';
import { expect, test } from 'vitest';
import { limits, MB } from '../../shared/core/limits.ts';
import { RunFiles } from '../../shared/system/files/run-files.ts';
import { prepare, testHome } from '../support/engine.ts';
import { filesUnder, tempFolder } from '../support/folders.ts';
import { bundleOf } from '../support/workflows.ts';

test.each(['workspace', 'downloads'])('%s/ holds exactly its quota, across steps', async (folder) => {
  const { storage } = await testHome();
  const large = `${tempFolder({ large: '' })}/large`;
  fs.truncateSync(large, 500 * MB - 1);
  await using files = new RunFiles(storage, 'run', bundleOf({}));
  await files.use((system) => system.copyIn(large, `${folder}/large`));
  await files.endStep();
  const addByte = () => files.use((system) => system.write(`${folder}/small`, Buffer.from('x'), 'append'));
  await addByte();
  await expect(addByte()).rejects.toMatchObject({ code: 'ENOSPC' });
});

test('a folder holds a limited number of entries, and a counter that is wrong refuses nothing', async () => {
  const { storage } = await testHome();
  await storage.records.put(
    { partition: 'workspace#run', sort: 'usage' },
    { format: 1, bytes: 0, entries: limits.folderEntries },
  );
  await using files = new RunFiles(storage, 'run', bundleOf({}));
  await files.use(async (system) => {
    for (let count = 0; count < limits.folderEntries; count++) await system.makeDirectory(`workspace/${count}`);
    await expect(system.makeDirectory('workspace/more')).rejects.toMatchObject({ code: 'ENOSPC' });
  });
});

test('a run that has completed gives back the room of its workspace', async () => {
  const run = async () =>
    ['workspace', 'downloads'].forEach((folder) => require('fs').writeFileSync(`${folder}/a`, 'A'));
  const { services, go } = await prepare({ nodes: { main: { run } } });
  await go();
  expect(filesUnder(`${services.folder}/blobs/runs`)).toEqual([expect.stringContaining('/downloads/')]);
});
