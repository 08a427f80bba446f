import { expect, test } from 'vitest';
import { runWorkflow } from '../../support/engine.ts';
import { site } from '../../support/site.ts';
import { inARow } from '../../support/workflows.ts';

/** A site that answers once `count` branches have asked, so that all of them are in mid-step together. */
async function meetingOf(count) {
  const { promise, resolve } = Promise.withResolvers();
  const meeting = await site({ '/': () => (meeting.requests.length >= count && resolve('Go'), promise) });
  return meeting;
}

const each = (flow, items, more = {}) => ({ type: 'each', items, flow, ...more });
const withSite = (exec) => ({ exec, props: { site: '${variables.site}' } });
const header = () => Files.writeFileSync('downloads/log', 'header\n');
const linesOf = async (record) => String(await record.download('log')).split('\n');

test('branches that append to one file keep every line', async () => {
  const add = async ({ site }) => {
    Files.appendFileSync('downloads/log', `${dictionary.item}1\n`);
    await Http.get(site, { timeout: 200_000 });
    Files.appendFileSync('downloads/log', `${dictionary.item}2\n`);
  };
  const nodes = { ...inARow({ header, all: each('add', ['a', 'b', 'c']) }), add: withSite(add) };
  const record = await runWorkflow({ nodes }, { site: await meetingOf(3) });
  const [first, ...rest] = await linesOf(record);
  expect([first, rest.sort(), record.logs]).toEqual(['header', ['', 'a1', 'a2', 'b1', 'b2', 'c1', 'c2'], []]);
  expect(record.files).toEqual([{ path: 'log', size: 25 }]);
});

test("a branch that writes back what it read before another's write is warned", async () => {
  const add = async ({ site }) => {
    const old = Files.readFileSync('downloads/log', 'utf8');
    await Http.get(site, { timeout: 200_000 });
    Files.writeFileSync('downloads/log', old + dictionary.item);
  };
  const nodes = { ...inARow({ header, all: each('add', ['a', 'b']) }), add: withSite(add) };
  const record = await runWorkflow({ nodes }, { site: await meetingOf(2) });
  const loser = (await linesOf(record))[1] === 'a' ? 1 : 0;
  expect([record.status, record.logs]).toEqual([
    'completed',
    [expect.stringContaining(`downloads/log without reading what branch ${loser} of "all" wrote`)],
  ]);
});

test('branches in turn are warned only of a write that nothing read and the graph does not order', async () => {
  const nodes = {
    ...inARow({
      header,
      counting: each('count', [1, 2], { concurrency: 1 }),
      replacing: each('replace', [3, 4], { concurrency: 1 }),
      last: header,
    }),
    count: { exec: () => Files.writeFileSync('downloads/log', `${Files.readFileSync('downloads/log', 'utf8')}+`) },
    replace: { exec: () => Files.writeFileSync('downloads/log', String(dictionary.item)) },
  };
  const { events } = await runWorkflow({ nodes });
  expect(events.filter(({ type }) => type === 'log.warning')).toMatchObject([
    { node: 'replace', branch: 1, text: expect.stringContaining('branch 0 of "replacing"') },
  ]);
});
