// Writes the end of a script, which reads the values that the model read and returns them as the model did.
import type { Reading } from '../contract/actions.ts';
import { isObject, own, type Json } from '../core/json.ts';
import { asText } from '../workflow/expressions/templates.ts';
import { nodeOf, type BrowserNode, type Workflow } from '../workflow/model/graph.ts';
import { slugOf } from '../workflow/model/slug.ts';
import { indented, NotScriptable, objectOf, quoted, type Names } from './code.ts';
import type { Recording } from './history.ts';
import { isSameLocator, locatorFor } from './locators.ts';
import type { Sample, Values } from './values.ts';

export interface ScriptContext {
  workflow: Workflow;
  node: BrowserNode;
  values: Values;
  names: Names;
}

/** All of `recordings` must have taken the same transition. */
export function endingOf(recordings: [Recording, ...Recording[]], context: ScriptContext): string[] {
  const { workflow, node } = context;
  const [{ step }] = recordings;
  const reads: string[] = [];
  const carried = new Map(recordings.map((recording) => [recording, recording.carries]));
  const entries = entriesOf(carried, [], reads, context);
  const transition = node.transitions.find(({ to, selector }) => to === step.to && !selector);
  if (!transition || step.via === 'selector' || (node.transitions.length === 1 && !transition.schema)) {
    return [...reads, ...(entries.length > 0 ? [`return ${objectOf(entries)};`] : [])];
  }

  const fields: [string, string][] = [['to', quoted(slugOf(nodeOf(workflow, transition.to).name))]];
  const output = entries.length === 1 && entries.find(([name]) => name === 'output');
  if (transition.description) fields.push(['summary', quoted(transition.description)]);
  if (output) fields.push(output);
  else if (entries.length > 0)
    fields.push([
      'variables',
      `[${entries
        .map(([name, code]) =>
          objectOf([
            ['name', quoted(name)],
            ['value', code],
          ]),
        )
        .join(', ')}]`,
    ]);
  const oneLine = `return handoff(${objectOf(fields)});`;
  return [
    ...reads,
    ...(oneLine.length <= 110
      ? [oneLine]
      : ['return handoff({', ...indented(fields.map(([key, code]) => `${key}: ${code},`)), '});']),
  ];
}

function entriesOf(
  objects: Map<Recording, Json>,
  path: string[],
  reads: string[],
  context: ScriptContext,
): [string, string][] {
  const keys = [...objects.values()].map((object) => Object.keys(object ?? {}).sort());
  if (new Set(keys.map(String)).size > 1) {
    throw new NotScriptable(
      `The runs disagree on what the node outputs (${[...new Set(keys.map((each) => each.join(', ') || 'nothing'))].join('; ')}). Say in the instructions what it is, or give the transition a schema.`,
    );
  }
  return Object.keys(objects.values().next().value ?? {}).map((key) => {
    const found = new Map([...objects].map(([recording, object]) => [recording, own(object, key) ?? null]));
    return [key, valueOf(found, [...path, key], reads, context)];
  });
}

function valueOf(found: Map<Recording, Json>, path: string[], reads: string[], context: ScriptContext): string {
  const { values, names, node } = context;
  const all = [...found.values()];
  const [first = null] = all;
  const what = `the value "${path.join('.')}" that the node hands on`;
  const isConstant = new Set(all.map((value) => JSON.stringify(value))).size === 1;
  if (isConstant && (typeof first === 'boolean' || first === null)) return String(first);
  const variable = values.variableFor(found);
  if (variable) return variable;
  if (all.every(isObject)) return objectOf(entriesOf(found, path, reads, context));
  if (!all.every((value) => typeof value === typeof first && typeof value !== 'object')) {
    throw new NotScriptable(`${what} is a list, or its type differs between runs. Collect it in a script of your own.`);
  }

  const samples = [...found].map(([recording, value]) => ({ recording, text: asText(value).trim() }));
  const text = readTextCode(samples, JSON.stringify(path), values);
  if (text) {
    const name = names.take(path.at(-1) ?? '', 'value');
    reads.push(`const ${name} = ${text.code};`);
    if (text.mayMiss)
      reads.push(
        `if (${name} === undefined) throw new Error(${quoted(`The page does not show the ${path.at(-1)}.`)});`,
      );
    return typeof first === 'number' ? `Number(${name})` : name;
  }
  const isInSchema =
    isConstant && JSON.stringify(node.transitions.map(({ schema }) => schema)).includes(JSON.stringify(first));
  if (isInSchema && typeof first === 'string') return quoted(first);
  if (typeof first === 'string') return values.codeFor(samples, 'typed', what);
  if (!isConstant)
    throw new NotScriptable(
      `The runs disagree on ${what}, and the page does not show it. Compute it in a script of your own.`,
    );
  values.checkConstant(asText(first), samples, 'typed', what);
  return asText(first);
}

export function readTextCode(
  samples: Sample[],
  leaf: string,
  values: Values,
): { code: string; mayMiss: boolean } | undefined {
  const found = samples.flatMap(({ recording, text: value }) => {
    const reading = own(recording.readings, leaf) as Reading | undefined;
    const at = reading?.text.indexOf(value) ?? -1;
    if (!reading || at < 0) return [];
    const [before, after] = [reading.text.slice(0, at), reading.text.slice(at + value.length)];
    return [{ ...reading, recording, value, before, after }];
  });
  if (found.length < samples.length || !isSameLocator(found, values)) return undefined;
  const text = `(await ${locatorFor(found, values)}.${found[0]?.isAField ? 'inputValue' : 'innerText'}())`;
  if (found.every(({ before, after }) => !before && !after)) return { code: `${text}.trim()`, mayMiss: false };

  // The value is matched by up to three words before it. They must be fixed text, and must work for every run.
  const recordings = samples.map(({ recording }) => recording);
  const [{ before, after } = { before: '', after: '' }] = found;
  const ending = /^\S/.test(after)
    ? patternOf(after.charAt(0)) + (/^.\S/.test(after) ? '' : '(?:\\s|$)')
    : after.startsWith('\n') || !after
      ? '$'
      : patternOf(/^\s+\S+/.exec(after)?.[0] ?? '');
  for (const count of [3, 2, 1]) {
    const words =
      before
        .match(/\S+\s*/g)
        ?.slice(-count)
        .join('') ?? '';
    const source = `${words ? patternOf(words) : '^'}(.+?)${ending}`;
    const isRight = found.every(({ text, value }) => new RegExp(source, 'm').exec(text)?.[1] === value);
    if (
      isRight &&
      !values.looksLikeData(`${words} ${/^\s+\S+/.exec(after.split('\n')[0] ?? '')?.[0] ?? ''}`, recordings)
    )
      return { code: `${text}.match(/${source}/m)?.[1]`, mayMiss: true };
  }
  return undefined;
}

/** The source of a regular expression that matches these words. */
export function patternOf(words: string): string {
  return words
    .replace(/[^\p{L}\p{N}\s]/gu, (character) =>
      /[\\^$.*+?()[\]{}|/]/.test(character) ? `\\${character}` : character === '#' ? '[#]' : character,
    )
    .replace(/\s+/g, '\\s+');
}
