// Each writer has its own connection and its own local copies, as a branch in another process does.
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openHome } from '../../shared/runtime/local/home.ts';
import { StoredFolder } from '../../shared/storage/files.ts';
import { RunFiles } from '../../shared/system/files/run-files.ts';
import { filesUnder, tempFolder } from '../support/folders.ts';
import { bundleOf } from '../support/workflows.ts';

async function writersOf(count) {
  const folder = tempFolder();
  const writers = [];
  for (let index = 0; index < count; index++) {
    const home = await openHome({ STEPWRIGHT_HOME: folder });
    const files = new RunFiles(home.storage, 'run', bundleOf({}), { flowId: `all-${index}`, warn: expect.unreachable });
    onTestFinished(async () => (await files[Symbol.asyncDispose](), home[Symbol.dispose]()));
    const append = (line) => files.use((system) => system.write('workspace/log', Buffer.from(line), 'append'));
    writers.push({ files, append, storage: home.storage });
  }
  const workspace = new StoredFolder(writers[0].storage, 'run', 'workspace');
  const stored = async () => text(await workspace.open(await workspace.entry('/log')));
  return { writers, workspace, stored, blobs: () => filesUnder(`${folder}/blobs`) };
}

test('writers that save at the same moment keep every line, and leave one blob and the right size', async () => {
  const { writers, workspace, stored, blobs } = await writersOf(6);
  for (const [index, { append }] of writers.entries()) await append(String(index));
  await Promise.all(writers.map(({ files }) => files.endStep()));
  expect([[...(await stored())].sort().join(''), blobs().length]).toEqual(['012345', 1]);
  expect(await workspace.usage()).toEqual({ bytes: 6, entries: 1 });
});

test('a writer reads the lines that its save was added to', async () => {
  const [first, second] = (await writersOf(2)).writers;
  await Promise.all([first.append('a'), second.append('b')]);
  await first.files.save();
  await second.files.save();
  await second.append('c');
  expect(String(await second.files.use((system) => system.read('workspace/log', 0, 10)))).toBe('abc');
});

test.each([
  ['is refused when it is retried', () => false],
  ['fails the save', () => Promise.reject(new Error('Timed out'))],
])('a write whose reply is lost, and that %s, adds its line once', async (_what, outcome) => {
  const { writers, stored } = await writersOf(2);
  const [first, second] = writers;
  const { records } = first.storage;
  const put = records.put.bind(records);
  vi.spyOn(records, 'put').mockImplementationOnce(async (...args) => {
    await put(...args);
    await second.append('b');
    await second.files.endStep();
    return outcome();
  });
  await first.append('a');
  await first.files.save().catch(() => undefined);
  await first.append('c');
  await first.files.endStep();
  expect(await stored()).toBe('abc');
});
