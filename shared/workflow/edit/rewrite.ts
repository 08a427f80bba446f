// Makes one change in the text of a workflow file.
import { isCollection, isMap, isScalar, parseDocument } from 'yaml';
import type { Json } from '../../core/json.ts';
import { lookUp } from '../expressions/data-paths.ts';
import { insertInBlock, removeFromBlock, replaceInBlock } from './block-style.ts';
import type { Change } from './changes.ts';
import { insertInFlow, removeFromFlow, replaceInFlow } from './flow-style.ts';
import { columnAt, entriesOf, indexIn, lineStartAt, type Collection, type Entry } from './layout.ts';
import { inBlock, inBrackets, indented, withTextChanged } from './render.ts';

interface Source {
  text: string;
  isJson: boolean;
}

/**
 * Returns ways to write the change, the neatest first. What YAML makes of a text depends on the lines around it, so
 * the caller must read each back. `wanted` is the file's value after the change.
 */
export function rewritings(source: Source, change: Change, wanted: Json): string[] {
  const { text, isJson } = source;
  const root = parseDocument(text, { stringKeys: !isJson, uniqueKeys: false, keepSourceTokens: true }).contents;
  if (!isCollection(root)) return [];
  // The change is made in the deepest collection on the path that is not an alias. An alias is replaced by a copy.
  const trail: { parent: Collection; index: number }[] = [];
  let parent: unknown = root;
  for (const name of change.path) {
    if (!isCollection(parent)) break;
    const index = indexIn(parent, name);
    trail.push({ parent, index });
    parent = entriesOf(text, parent)[index]?.value;
  }
  const [outer, inner] = [trail.at(-2), trail.at(-1)];
  if (!inner) return [];
  const path = change.path.slice(0, trail.length);
  const entries = entriesOf(text, inner.parent);
  const entry = entries[inner.index];
  const kind = path.length === change.path.length ? change.kind : 'set';

  // A block cannot be empty, so a collection in one changes its style with its first entry, and with its last.
  const isEmptied = entry && entries.length === 1 && (isJson || !inner.parent.flow);
  const changesStyle = kind === 'remove' ? isEmptied : entries.length === 0;
  const outerEntry = changesStyle && outer && entriesOf(text, outer.parent)[outer.index];
  if (outerEntry) return replacements(source, outer.parent, outerEntry, lookUp(wanted, path.slice(0, -1)) ?? null);

  if (change.kind === 'rename' && kind === 'rename') {
    const [start, end] = entry?.key?.range ?? [];
    return entry ? [text.slice(0, start) + keyText(source, change.to) + text.slice(end)] : [];
  }
  if (kind === 'remove') {
    // The comments inside a node are about that node.
    const keepsComments = path.length !== 2 || path[0] !== 'nodes';
    const remove = inner.parent.flow ? removeFromFlow : removeFromBlock;
    return entry ? [remove(text, entries, inner.index, keepsComments)] : [];
  }
  const value = lookUp(wanted, path) ?? null;
  return entry && kind === 'set'
    ? replacements(source, inner.parent, entry, value)
    : insertions(source, inner.parent, path, value);
}

function replacements({ text, isJson }: Source, parent: Collection, entry: Entry, value: Json): string[] {
  if (isJson) return [replaceInFlow(text, entry, jsonAt(text, entry, value))];
  const inPlace = isScalar(entry.value) && typeof value === 'string' && withTextChanged(text, entry.value, value);
  const anew = parent.flow
    ? [inBrackets(value), JSON.stringify(value)].map((written) => replaceInFlow(text, entry, written))
    : blockForms(parent, value).map((written) => replaceInBlock(text, entry, written));
  return inPlace ? [inPlace, ...anew] : anew;
}

function insertions(source: Source, parent: Collection, path: string[], value: Json): string[] {
  const [{ text, isJson }, name = ''] = [source, path.at(-1)];
  const entries = entriesOf(text, parent);
  const index = isMap(parent) ? entries.length : Number(name);
  const key = isMap(parent) ? `${keyText(source, name)}:` : '';
  if (parent.flow) {
    const forms = isJson ? [jsonAt(text, entries[0], value)] : [inBrackets(value), JSON.stringify(value)];
    return forms.map((written) => insertInFlow(text, parent, entries, index, `${key} ${written}`.trimStart()));
  }
  const place = placeOfField(parent, path) ?? index;
  return blockForms(parent, value).map((written) => insertInBlock(text, entries, place, (key || '-') + written));
}

/** A new field goes last, unless it is easier to read elsewhere: a node's type or script, and what precedes the nodes. */
function placeOfField(parent: Collection, [top, , field, deeper]: string[]): number | undefined {
  if (top !== 'nodes') return indexIn(parent, 'nodes') < 0 ? undefined : indexIn(parent, 'nodes');
  if (deeper !== undefined) return undefined;
  return field === 'type' ? 0 : field === 'script' ? indexIn(parent, 'type') + 1 : undefined;
}

function blockForms(parent: Collection, value: Json): string[] {
  return [inBlock(value, isMap(parent) ? 'key' : 'dash'), ` ${JSON.stringify(value)}`];
}

function keyText({ isJson }: Source, key: string): string {
  return isJson || key === '<<' ? JSON.stringify(key) : inBrackets(key);
}

/** Beside an entry that has a line of its own, a value is spread over lines too. */
function jsonAt(text: string, entry: Entry | undefined, value: Json): string {
  const before = entry && text.slice(lineStartAt(text, entry.start), entry.start);
  if (!entry || !/^ +$/.test(before ?? '')) return JSON.stringify(value);
  return indented(JSON.stringify(value, null, /\n( +)/.exec(text)?.[1]), columnAt(text, entry.start));
}
