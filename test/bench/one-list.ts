// `one-list.ts NODE SOURCE BODY COUNT`: works through one list, and prints the CPU time and the memory that it took.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { newHome, run } from './local.ts';
import { scratchFolder } from './report.ts';

const [type, source, body, count] = process.argv.slice(2);
const rowsUpTo = (length) =>
  Array.from({ length }, (_, index) => ({ id: `C-${index}`, member: `Member ${index}`, amount: index }));

const bodies = {
  assign: { type: 'assign', set: { last: type === 'loop' ? '${dictionary.row.id}' : '${item.id}' } },
  script: {
    props: { id: type === 'loop' ? '${dictionary.row.id}' : '${item.id}' },
    exec: ({ id }) => ({ last: (dictionary.last = id) }),
  },
};

async function work(home, length) {
  const items = source === 'file' ? { file: 'uploads/rows.csv' } : { items: '${variables.list}' };
  const nodes = {
    ...(source === 'variable' && {
      make: { exec: `export const exec = () => ({ list: (${rowsUpTo})(${length}) });`, next: 'all' },
    }),
    all: {
      type,
      ...items,
      ...(type === 'loop' ? { as: 'row', body: 'one' } : { key: `${length}-\${item.id}`, flow: 'one' }),
    },
    one: { ...bodies[body], ...(type === 'loop' && { next: 'all' }) },
  };
  const uploads = source === 'file' ? [`${scratchFolder()}/rows.csv`] : [];
  for (const file of uploads)
    fs.writeFileSync(file, ['id,member,amount', ...rowsUpTo(length).map(Object.values)].join('\n'));
  const inputs = source === 'inputs' ? { list: rowsUpTo(length) } : {};
  return run(home, { maxSteps: 2 * length + 2, nodes }, inputs, uploads);
}

/** That of this process, and of its sandbox. */
function cpuMs() {
  const stats = fs.readdirSync('/proc').flatMap((pid) => {
    try {
      return [
        fs
          .readFileSync(`/proc/${pid}/stat`, 'utf8')
          .replace(/^.*\) /s, '')
          .split(' ')
          .map(Number),
      ];
    } catch {
      return [];
    }
  });
  const children = stats.filter(([, parent]) => parent === process.pid);
  const { user, system } = process.cpuUsage();
  return children.reduce((ms, stat) => ms + 10 * (stat[11] + stat[12]), (user + system) / 1000);
}

using home = await newHome();
const idleBytes = process.memoryUsage.rss();
// Compiling the code would otherwise count against the shorter list.
await work(home, 300);
const before = cpuMs();
const store = await work(home, Number(count));
const [ms, peakBytes] = [cpuMs() - before, process.resourceUsage().maxRSS * 1024];

const record = await readRecord(store);
if (type === 'loop') assert.equal(record.dictionary.last, `C-${count - 1}`);
else assert.equal(record.items.done, Number(count));
const recordBytes = JSON.stringify({ ...record, variables: {}, dictionary: {} }).length;
console.log(JSON.stringify({ ms, idleBytes, peakBytes, recordBytes }));
