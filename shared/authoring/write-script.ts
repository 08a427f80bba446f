// Writes a node's script from what the model did there.
import { InputError } from '../core/errors.ts';
import { isObject, own, type Json } from '../core/json.ts';
import { editNode, type Edit } from '../workflow/edit/edit.ts';
import { nodeHashes } from '../workflow/edit/node-hashes.ts';
import { findNode, type BrowserNode, type Workflow } from '../workflow/model/graph.ts';
import type { FoundWorkflow } from '../workflow/validate/find.ts';
import { bodyOf } from './body.ts';
import { commentText, indented, isIdentifier, Names, NotScriptable } from './code.ts';
import type { NodeHistory, Recording } from './history.ts';
import { inputEdits, inputsFor, type Input } from './inputs.ts';
import { Values } from './values.ts';

const minRecordings = 2;

/** Changes to a workflow's files, by path. */
export interface Draft {
  script: string;
  files: Record<string, string>;
  /** These are the ids of the runs that the script was written from. */
  runs: string[];
}

export function browserNodeOf(workflow: Workflow, key: string): BrowserNode {
  const node = findNode(workflow, key);
  if (node.type !== 'browser')
    throw new InputError(`"${key}" is a node of the type ${node.type}. Only a browser node can be scripted.`);
  return node;
}

export function draftScript(
  { workflow, bundle }: FoundWorkflow,
  node: BrowserNode,
  history: NodeHistory | undefined,
  least = minRecordings,
  name = 'script.js',
): Draft {
  const { instructionsHash } = nodeHashes(bundle, node);
  const recordings = (history?.recordings ?? [])
    .filter((each) => each.why === 'instructions' && each.instructionsHash === instructionsHash)
    .slice(0, 100)
    .reverse();
  if (recordings.length < least) {
    throw new NotScriptable(
      `The model has finished this node ${recordings.length} of the ${least} times required, in runs that completed with these instructions. Run the workflow again, with other data.`,
    );
  }
  checkRecordings(recordings);

  const values = new Values(recordings, node.instructions ?? '');
  const body = bodyOf(recordings, { workflow, node, values, names: new Names() });
  const inputs = inputsFor(workflow, node, values.used, recordings);
  const script = `shared/${node.key}/${name}`;
  const about = [node.name, node.description].filter(Boolean).join(': ');
  const source = scriptSourceOf(about, inputs, recordings, body, values.helpers);
  const edits: Edit[] = [[['script'], name], ...inputEdits(node, inputs), [['onScriptFailure'], node.onScriptFailure]];
  return {
    script,
    files: { [script]: source, ...editNode(bundle, node.key, edits) },
    runs: [...new Set(recordings.map(({ run }) => run))],
  };
}

type Param = Pick<Input, 'name' | 'description'>;

/** A whole script. The types of its parameters are those that they had in `recordings`. */
export function scriptSourceOf(
  about: string,
  inputs: Param[],
  recordings: Pick<Recording, 'data'>[],
  body: string[],
  helpers: Set<string>,
): string {
  return [
    ...(body.some((line) => line.includes('return handoff('))
      ? ["const { handoff } = require('stepwright');", '']
      : []),
    '/**',
    ...[commentText(about), '', ...paramsOf(inputs, recordings)].map((line) => ` * ${line}`.trimEnd()),
    ' */',
    `module.exports = async ({ page${inputs.length > 0 ? ', args' : ''} }) => {`,
    ...indented(body[0] === '' ? body.slice(1) : body),
    '};',
    ...[...helpers].flatMap((helper) => ['', helper]),
    '',
  ].join('\n');
}

export function checkRecordings(recordings: Recording[]): void {
  const tooLarge = recordings.find(({ data, carries }) => data === null || carries === null);
  if (tooLarge)
    throw new NotScriptable(
      `The node's data in the run ${tooLarge.run} was too large to record. Give the node only the values that it needs.`,
    );
}

function paramsOf(inputs: Param[], recordings: Pick<Recording, 'data'>[]): string[] {
  const typeOf = (value: Json | undefined): string => {
    if (Array.isArray(value)) return 'any[]';
    return isObject(value) ? 'Record<string, any>' : value === undefined || value === null ? 'any' : typeof value;
  };
  const page = ['@param {object} context', "@param {import('stepwright').Page} context.page"];
  if (inputs.length === 0) return page;
  if (!inputs.every(({ name }) => isIdentifier(name))) return [...page, '@param {Record<string, any>} context.args'];
  const params = inputs.map(({ name, description }) => {
    const type = typeOf(recordings.map(({ data }) => own(data, name)).find((value) => value !== undefined));
    return `@param {${type}} context.args.${name} - ${commentText(description)}`;
  });
  return [...page, '@param {object} context.args', ...params];
}
