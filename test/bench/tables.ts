// The time and the memory for each row of a table, when there are a hundred times as many.
import assert from 'node:assert/strict';
import { readTable } from '../../shared/tables/read.ts';
import { writeTable } from '../../shared/tables/write.ts';
import { compare, median, report, timed } from './report.ts';

const [few, many] = [1000, 100_000];
const columns = { id: 'text', member: 'text', date: 'date', amount: 'number' };
const rowOf = (_, index) => [`C-${1e6 + index}`, `Member ${1e6 + index}`, `${1 + (index % 28)}/01/2026`, index + 0.25];
const tableOf = (length) => ({ header: Object.keys(columns), rows: Array.from({ length }, rowOf) });

/** Both sides do the same number of rows, and keep what they make, so that they collect as much garbage. */
async function repeated(count, work) {
  const results = [];
  for (let done = 0; done < many; done += count) results.push(await work(count));
  return results;
}

async function bytesForEachRow(count, read) {
  gc();
  const before = process.memoryUsage().heapUsed;
  const tables = await repeated(count, read);
  gc();
  const held = process.memoryUsage().heapUsed - before;
  assert.equal(tables.flatMap(({ rows }) => rows.filter(({ problem }) => !problem)).length, many);
  return held / many;
}

for (const format of ['csv', 'xlsx']) {
  const tables = { [few]: tableOf(few), [many]: tableOf(many) };
  const write = (count) => writeTable(tables[count], format);
  const files = { [few]: await write(few), [many]: await write(many) };
  const read = (count) => readTable(files[count], `claims.${format}`, { columns });

  for (const [verb, work] of Object.entries({ Reading: read, Writing: write })) {
    const side = (count) => () => timed(() => repeated(count, work));
    const sides = { many: side(many), few: side(few) };
    await compare(`${verb} each of 100,000 rows of ${format}`, 'Each of 1,000', sides, { atMost: 1.2 });
  }

  const sizes = [];
  for (let round = 0; round < 6; round++)
    sizes.push([await bytesForEachRow(few, read), await bytesForEachRow(many, read)]);
  console.log(`${median(sizes.map(([, bytes]) => bytes)).toFixed(0)} bytes for each row`);
  const ratios = sizes.map(([usual, large]) => large / usual);
  report(`The memory for each of 100,000 rows of ${format}`, 'Each of 1,000', ratios, { atMost: 1.2 });
}
