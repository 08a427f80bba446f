// Finds a batch node's batch, or makes it from the node's file or list.
import { posix } from 'node:path';
import { countsOf } from '../../contract/items.ts';
import { tableOptions, type TableOptions } from '../../contract/table.ts';
import { asError, InputError, LimitError } from '../../core/errors.ts';
import { shortHash } from '../../core/hash.ts';
import { isObject, jsonBytes, own, type Json } from '../../core/json.ts';
import { formatBytes, formatCount, limits } from '../../core/limits.ts';
import type { Layout, Row, StoredBatch } from '../../storage/batches.ts';
import { countItems } from '../../storage/items.ts';
import { readTable } from '../../tables/read.ts';
import { typeRecords } from '../../tables/records.ts';
import type { TableRow } from '../../tables/table.ts';
import { expand, expandName } from '../../workflow/expressions/templates.ts';
import type { BatchNode } from '../../workflow/model/graph.ts';
import type { BatchContext } from '../context.ts';
import { itemsOf } from './control.ts';

type InputRow = Omit<Row, 'key'>;

interface Input {
  digest: string;
  read(): Promise<{ layout: Layout; rows: InputRow[] }>;
}

/** A flow that comes back to the node with the same input goes on with the same batch, so nothing is sent twice. */
export async function batchOf(context: BatchContext, node: BatchNode): Promise<StoredBatch> {
  const { batches, items, events } = context;
  const place = await context.place();
  const earlier = (await batches.list()).filter((batch) => batch.node === node.key && batch.place === place);
  let batch = earlier.find(({ isCarried }) => isCarried);
  if (!batch) {
    const input = await (node.file === undefined ? listInput(context, node) : fileInput(context, node, node.file));
    batch = earlier.find(({ digest }) => digest === input.digest);
    batch ??= await addBatch(context, node, place, input);
    if (node.itemKey === undefined && !earlier.includes(batch) && earlier.some(({ failing }) => failing)) {
      const text = `The input has changed since "${node.key}" last worked on it, so all of it counts as new. Items may be sent twice. Give the batch a key.`;
      events.emit({ type: 'log.warning', node: node.key, text });
    }
  }
  if (batch.total === 0) events.emit({ type: 'log.warning', node: node.key, text: 'The batch has no items.' });
  await batches.update(batch.number, { failing: undefined, lastFailed: undefined });
  events.emit({ type: 'batch.started', node: node.key, items: await countItems(items.of(batch)) });
  return { ...batch, failing: 0, lastFailed: undefined };
}

async function addBatch(context: BatchContext, node: BatchNode, place: string, input: Input): Promise<StoredBatch> {
  const { batches, items, secrets } = context;
  const { layout, rows: given } = await input.read();
  const all = await withKeys(context, node, given);
  const rows = context.isRehearsal ? rowsToRehearse(context, node, all) : all;
  const masked = rows.map((row) => secrets.mask(row as Row & Json));
  const batch = await batches.add(
    { node: node.key, place, digest: input.digest },
    { ...layout, header: secrets.mask(layout.header) },
    masked,
  );
  await items.addToCounts(countsOf(rows.length, { rejected: rows.filter(({ problem }) => problem).length }));
  return batch;
}

/** The rows that cannot be read stay, because the real run would reject them too. */
function rowsToRehearse({ events }: BatchContext, node: BatchNode, rows: Row[]): Row[] {
  const leftOut = new Set(rows.filter(({ problem }) => problem === undefined).slice(limits.rehearsedItems));
  if (leftOut.size > 0) {
    const text = `The rehearsal tries the first ${limits.rehearsedItems} items, and leaves out ${formatCount(leftOut.size)}.`;
    events.emit({ type: 'log.info', node: node.key, text });
  }
  return rows.filter((row) => !leftOut.has(row));
}

async function fileInput(context: BatchContext, node: BatchNode, template: string): Promise<Input> {
  const path = expandName('file', template, await context.scopesFor(template));
  const bytes = await context.files.use(async (system) => {
    if (!(await system.exists(path))) {
      const uploads = (await system.list('uploads')).map(([name]) => `uploads/${name}`);
      const remedy =
        uploads.length > 0 ? `The run has ${uploads.slice(0, 10).join(', ')}.` : 'Give it to the run as an upload.';
      throw new InputError(`There is no file "${path}". ${remedy}`);
    }
    const { kind, size } = await system.stat(path);
    if (kind !== 'file') throw new InputError(`"${path}" is a folder. Name a file in it.`);
    if (size > limits.tableBytes)
      throw new LimitError(`${path} is larger than ${formatBytes(limits.tableBytes)}. Split it into smaller parts.`);
    return system.read(path, 0, size);
  });
  return {
    digest: shortHash(bytes, 32),
    async read() {
      const { rows, ...layout } = await readTable(bytes, posix.basename(path), await optionsOf(context, node));
      return { layout, rows: rows.map(rowOf) };
    },
  };
}

async function listInput(context: BatchContext, node: BatchNode): Promise<Input> {
  const list = await itemsOf(context, { items: node.items ?? null });
  return {
    digest: shortHash(JSON.stringify(list), 32),
    async read() {
      // Without `columns`, an item can be any value.
      const records = list.map((item) => (node.columns || isObject(item) ? item : { item }));
      const { header, rows } = typeRecords(records, await optionsOf(context, node));
      const given = rows.map(rowOf).map((row, at) => (node.columns ? row : { ...row, value: list[at] ?? null }));
      return { layout: { format: 'csv', header }, rows: given };
    },
  };
}

function rowOf({ values, ...row }: TableRow): InputRow {
  return { ...row, value: values };
}

/** A setting whose placeholder has no value counts as left out, so that an optional input can supply it. */
async function optionsOf({ scopesFor }: BatchContext, node: BatchNode): Promise<TableOptions> {
  const { columns, separator, dateOrder, decimal, sheet = null, encoding = null } = node;
  const given = expand({ sheet, encoding }, await scopesFor([sheet, encoding]));
  const setting = (name: string): Json | undefined => own(given, name) || undefined;
  const options = { columns, separator, dateOrder, decimal, sheet: setting('sheet'), encoding: setting('encoding') };
  const { data, error } = tableOptions.safeParse(options);
  if (data) return data;
  throw new InputError(error.issues.map(({ path, message }) => `${path.join('.')} ${message}.`).join(' '));
}

async function withKeys({ scopesFor }: BatchContext, { itemKey }: BatchNode, rows: InputRow[]): Promise<Row[]> {
  const scopes = await scopesFor(itemKey ?? null);
  const variables = Object.create(null) as Record<string, Json>;
  Object.assign(variables, scopes.variables);
  const linesByKey = new Map<string, number>();
  return rows.map((row) => {
    const { line, value } = row;
    const rejected = (why: string, key: string | null = null): Row => ({
      ...row,
      key,
      problem: row.problem ?? `Line ${line}: ${why}`,
    });
    if (jsonBytes(value) > limits.itemBytes)
      return {
        ...rejected(`it is larger than ${formatBytes(limits.itemBytes)}. Keep large data in a file.`),
        value: null,
      };
    if (itemKey === undefined) return { ...row, key: null };
    let key: string;
    try {
      variables.item = value;
      key = expandName('key', itemKey, { ...scopes, variables, item: value });
    } catch (error) {
      return rejected(asError(error).message);
    }
    const first = linesByKey.get(key);
    if (first !== undefined) return rejected(`it repeats the key "${key}" of line ${first}.`, key);
    if (row.problem === undefined) linesByKey.set(key, line);
    return { ...row, key };
  });
}
