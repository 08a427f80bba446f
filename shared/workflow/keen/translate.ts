// Translates a Keen node into the fields of a node in a workflow file.
import { own, type Json, type JsonObject } from '../../core/json.ts';
import { asText } from '../expressions/templates.ts';
import { readJson } from '../schemas/coerce.ts';
import type { KeenNode } from './flow-file.ts';

/** Turns Keen's references into node keys. `entry` and `parallelFlow` report a reference that is broken. */
export interface LinkResolver {
  keyOf(id: string): string;
  entry(name: Json | undefined): string;
  parallelFlow(id: string): string;
}

const kinds = [
  'startNode',
  'endNode',
  'joinNode',
  'noteNode',
  'scriptNode',
  'assignmentNode',
  'conditionNode',
  'loopNode',
  'runFlowNode',
  'jumpFlowNode',
  'parallelInNode',
  'parallelFlowNode',
  'parallelContextNode',
  'agentNode',
  'summarizerNode',
] as const;

export function kindOf({ id }: KeenNode): (typeof kinds)[number] | undefined {
  return kinds.find((kind) => kind === prefixOf(id));
}

export function unknownKind({ id }: KeenNode): string {
  return `The kind ${prefixOf(id)} is not supported. Replace this node with one of: ${kinds.join(', ')}.`;
}

function prefixOf(id: string): string {
  return /^[a-z]*/i.exec(id)?.[0] ?? '';
}

/** Returns undefined for a Keen node that is not part of the graph, such as a note. */
export function translate(
  node: KeenNode,
  links: LinkResolver,
  isCurrent: boolean,
): Record<string, Json | undefined> | undefined {
  const { settings } = node;
  const paths = (ids: string[]): string[] | undefined =>
    ids.length > 0 ? ids.map((id) => links.keyOf(id)) : undefined;
  const [next, second, error] = [node.next_1, node.next_2, node.error].map(paths);
  const passThrough = { type: 'assign', set: {} };
  switch (kindOf(node)) {
    case 'startNode':
    case 'joinNode':
      return { ...passThrough, next };
    // An endNode does not become an `output` node, because that would end the caller's flow too.
    case 'endNode':
      return passThrough;
    case 'jumpFlowNode':
      return { ...passThrough, next: links.entry(settings.value) };
    case 'scriptNode':
      return { type: 'script', script: settings.value, props: Object.fromEntries(pairsOf(settings)), next, error };
    case 'assignmentNode':
      return { type: 'assign', set: Object.fromEntries(assignmentsOf(settings)), next };
    case 'conditionNode':
      return { type: 'condition', if: settings.value, next, else: second };
    case 'loopNode': {
      if (isCurrent && !second) return { ...passThrough, next };
      const items = placeholderFor(settings.value);
      return { type: 'loop', items, as: dictionaryKey(settings.setto), body: second, next };
    }
    case 'runFlowNode':
      return { type: 'call', flow: links.entry(settings.value), next, error };
    case 'parallelInNode': {
      if (isCurrent && node.wait.length === 0) return { ...passThrough, next };
      const flows = node.wait.map((id) => links.parallelFlow(id));
      return { type: 'parallel', flows, tolerateFailures: true, next, error };
    }
    case 'parallelContextNode': {
      const [items, flow] = [placeholderFor(settings.contextCollection), links.entry(settings.pipe)];
      return { type: 'each', items, flow, tolerateFailures: true, next, error };
    }
    case 'agentNode':
    case 'summarizerNode': {
      const isOff = isCurrent && settings.agentResponse === false;
      const saveAs = (!isOff && dictionaryKey(settings.agentResponseProperty)) || undefined;
      return {
        type: 'llm',
        agent: asText(settings.agentId ?? '') || undefined,
        prompts: promptsOf(settings),
        saveAs,
        next,
        error,
      };
    }
    default:
      return undefined;
  }
}

export function assignmentsOf(settings: JsonObject): [string, Json][] {
  return pairsOf(settings).map(([key, value]) => [dictionaryKey(key), listIn(value) ?? value]);
}

export const listPattern = /^\s*\$\{\s*Array\(([^]*)\)\s*\}\s*$/;

/** Keen writes a list as `${Array(["a", 2])}`. */
export function listIn(value: Json): Json[] | undefined {
  const list = readJson(listPattern.exec(asText(value))?.[1] ?? '');
  return Array.isArray(list) ? list : undefined;
}

/** Skips rows without a key, because Keen's editor saves rows that were never filled in. */
function pairsOf({ keyValuePairs }: JsonObject): [string, Json][] {
  return [keyValuePairs ?? []]
    .flat()
    .map((pair): [string, Json] => [asText(own(pair, 'key') ?? ''), own(pair, 'value') ?? ''])
    .filter(([key]) => key !== '');
}

function promptsOf({ prompts }: JsonObject): Json {
  return [prompts ?? []].flat().map((prompt) => ({
    role: own(prompt, 'role') ?? 'user',
    content: asText(own(prompt, 'content') ?? prompt),
  }));
}

export function withoutBraces(path: Json | undefined): string {
  return asText(path ?? '')
    .trim()
    .replace(/^\$\{(.*)\}$/, '$1')
    .trim();
}

function placeholderFor(path: Json | undefined): string {
  return `\${${withoutBraces(path)}}`;
}

function dictionaryKey(path: Json | undefined): string {
  return withoutBraces(path).replace(/^dictionary\./, '');
}
