// Changes fields of a workflow file in place, so that its comments and its layout stay as they are.
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { isKeenProject, workflowFileOf, type Bundle } from '../bundle/bundle.ts';
import { lookUp } from '../expressions/data-paths.ts';
import { ProblemsError } from '../parse/problems.ts';
import { workflowDocument } from '../parse/read-workflow.ts';
import { aliasesInto } from './aliases.ts';
import { changesBetween, withChange, type Change } from './changes.ts';
import { plainTextOf, savedLike } from './file-text.ts';
import { keenIsReadOnly } from './node-settings.ts';
import { rewritings } from './rewrite.ts';

/** A path inside a node, and its new value. The value undefined removes the field. */
export type Edit = [path: string[], value: Json | undefined];

/** Each change parses the file again, so a value with more changes than this is written anew. */
const maxChanges = 100;

/** Applies the edits to one node, and returns `{ [name of the workflow file]: its new text }`. */
export function editNode(bundle: Bundle, key: string, edits: Edit[]): Record<string, string> {
  return editWorkflow(
    bundle,
    edits.map(([path, value]) => [['nodes', key, ...path], value]),
  );
}

/** Like `editNode`, with paths from the top of the file. Of a map or a list, only the parts that differ are written. */
export function editWorkflow(bundle: Bundle, edits: Edit[]): Record<string, string> {
  if (isKeenProject(bundle)) throw new InputError(keenIsReadOnly);
  const [file, bytes] = workflowFileOf(bundle);
  let current = { text: plainTextOf(file, bytes), value: writtenValueOf(bundle) };
  let wanted = current.value;
  for (const [path, given] of edits) {
    const value = given === undefined ? undefined : (JSON.parse(JSON.stringify(given)) as Json);
    const whole: Change = value === undefined ? { kind: 'remove', path } : { kind: 'set', path, value };
    if (value === undefined && path.length === 2 && path[0] === 'nodes') current = withCopies(file, current, path);
    const changes = changesBetween(path, lookUp(current.value, path), value);
    for (const change of changes.length > maxChanges && path.length > 0 ? [whole] : changes)
      current = rewritten(file, current, change);
    wanted = withChange(wanted, whole);
  }
  // This is checked last, because the edit of an anchor is right if each of its aliases was to change too.
  if (readsAs(current.value, wanted)) return { [file]: savedLike(file, bytes, current.text) };
  throw refusal(file, plainTextOf(file, bytes), edits[0]?.[0] ?? []);
}

/** The workflow file's value, with no default applied. It throws only if the file does not parse. */
export function writtenValueOf(bundle: Bundle): Json {
  const { value, problems } = workflowDocument(...workflowFileOf(bundle));
  if (value === undefined) throw new ProblemsError(problems);
  return value;
}

interface Version {
  text: string;
  value: Json;
}

function rewritten(file: string, { text, value }: Version, change: Change): Version {
  const wanted = withChange(value, change);
  const parent = change.path.slice(0, -1);
  let shared: Version | undefined;
  for (const candidate of rewritings({ text, isJson: file.endsWith('.json') }, change, wanted)) {
    const read = valueIn(file, candidate);
    if (read === undefined) continue;
    if (readsAs(read, wanted)) return { text: candidate, value: read };
    if (isDeepStrictEqual(lookUp(read, parent), lookUp(wanted, parent))) shared ??= { text: candidate, value: read };
  }
  if (shared) return shared;
  throw refusal(file, text, change.path);
}

/** A node that is removed takes its anchors along, so whatever uses them gets a copy first. */
function withCopies(file: string, version: Version, node: string[]): Version {
  return aliasesInto(version.text, node).reduce((current, path) => {
    const value = lookUp(current.value, path);
    return value === undefined ? current : rewritten(file, current, { kind: 'set', path, value });
  }, version);
}

function valueIn(file: string, text: string): Json | undefined {
  return workflowDocument(file, Buffer.from(text)).value;
}

/** Some fields are read as text however they are written, such as a prop that is set to a number. */
function readsAs(read: Json, wanted: Json): boolean {
  return isDeepStrictEqual(read, wanted) || isDeepStrictEqual(read, valueIn('wanted.json', JSON.stringify(wanted)));
}

function refusal(file: string, text: string, path: string[]): InputError {
  const why = /[\s[{,]\*\S/.test(text)
    ? 'a YAML anchor shares it with another place. Give it its own copy there, or edit the file as text'
    : 'of how the lines around it are written. Edit the file as text';
  return new InputError(`${path.join('.') || 'A field'} cannot be changed alone in ${file}, because ${why}.`);
}
