// A node's key is also the name of its scripts' folder, the default of its handoff slug and the default of its agent.
import { posix } from 'node:path';
import { own, type Json } from '../../core/json.ts';
import { isScriptFile } from '../bundle/built.ts';
import type { Bundle } from '../bundle/bundle.ts';
import { lookUp, withValueAt } from '../expressions/data-paths.ts';
import { slugOf } from '../model/slug.ts';
import { ScriptChecker } from '../validate/check-scripts.ts';
import type { Edit } from './edit.ts';
import { entriesIn, keysIn, nodesIn, referencesIn, textIn, typeOf } from './references.ts';

export interface Renaming {
  edits: Edit[];
  /** The new text of scripts, by their paths before the move. */
  scripts: Record<string, string>;
  /** Whether `shared/<key>/` gets the new name too. */
  movesFolder: boolean;
  notes: string[];
}

interface Rename {
  bundle: Bundle;
  workflow: Json;
  key: string;
  to: string;
}

export function renaming(rename: Rename): Renaming {
  const { workflow, key, to } = rename;
  const references = referencesIn(workflow)
    .filter((reference) => keysIn(reference).includes(key))
    .map(({ path, value }): Edit => {
      return [path, Array.isArray(value) ? value.map((each) => (textIn(each) === key ? to : each)) : to];
    });
  const parts = [followFolder(rename), followHandoffs(rename), keepAgent(rename)];
  const edits = [...references, ...parts.flatMap((part) => part.edits ?? [])];
  const edited = edits.reduce((root, [path, value]) => withValueAt(root, path, value ?? null), workflow);
  const nodes = Object.fromEntries(nodesIn(edited).map(([name, node]) => [name === key ? to : name, node]));
  return {
    edits: [...edits, [['nodes'], nodes]],
    scripts: Object.fromEntries(parts.flatMap((part) => Object.entries(part.scripts ?? {}))),
    movesFolder: parts.some((part) => part.movesFolder),
    notes: parts.flatMap((part) => part.notes ?? []),
  };
}

function followFolder({ bundle, workflow, key, to }: Rename): Partial<Renaming> {
  const [from, target] = [`shared/${key}/`, `shared/${to}/`];
  const has = (folder: string): boolean => bundle.files.keys().some((file) => file.startsWith(folder));
  const mention = new RegExp(String.raw`(\.\.|shared)/${RegExp.escape(key)}(?![\p{L}\p{N}_-])`, 'u');
  const user =
    scriptsOf(bundle).find(([, text]) => mention.test(text))?.[0] ??
    nodesIn(workflow).find(([, node]) => mention.test(JSON.stringify(withValueAt(node, ['script'], null))))?.[0];
  const obstacle = has(target) ? `${target} exists already` : user && `${user} names it`;
  const movesFolder = has(from) && !obstacle;
  const edits = nodesIn(workflow).flatMap(([name, node]): Edit[] => {
    const file = pageScriptOf(name, node);
    const isInside = file?.startsWith(from);
    if (!file || !(name === key || (isInside && movesFolder))) return [];
    const moved = isInside && (movesFolder || !has(from)) ? target + file.slice(from.length) : file;
    return [[['nodes', name, 'script'], posix.relative(`/shared/${name === key ? to : name}`, `/${moved}`)]];
  });
  const note = movesFolder ? `${from} is now ${target}.` : `${from} keeps its name, because ${obstacle}.`;
  return { edits, movesFolder, notes: has(from) ? [note] : [] };
}

/** A handoff that is written out is changed. If one may be computed, the node keeps its slug instead. */
function followHandoffs({ bundle, workflow, key, to }: Rename): Partial<Renaming> {
  const [slug, newSlug] = [slugOf(key), slugOf(to)];
  if (lookUp(workflow, ['nodes', key, 'name']) !== undefined || slug === newSlug) return {};
  const checker = new ScriptChecker(bundle);
  const senders = nodesIn(workflow).flatMap(([name, node]) => {
    const file = pageScriptOf(name, node);
    const leadsHere = entriesIn(own(node, 'transitions')).some(
      ([, transition]) => textIn(own(transition, 'to')) === key && !own(transition, 'selector'),
    );
    return file && leadsHere && bundle.files.has(file) && checker.mayHandOff(file) ? [file] : [];
  });
  const literal = new RegExp(String.raw`(['"\x60])${RegExp.escape(slug)}\1`);
  const asTarget = new RegExp(String.raw`(?<=\bto['"]?\s*(?::[^,{}\n]*)?[?:]\s*)${literal.source}`, 'g');
  const scripts: Record<string, string> = {};
  for (const file of senders) {
    const text = bundle.files.get(file)?.toString() ?? '';
    const changed = text.replace(asTarget, `$1${newSlug}$1`);
    if (changed === text || literal.test(changed)) {
      const note = `The node keeps the name "${key}", because ${file} may hand off to it by that name. Change both together.`;
      return { edits: [[['nodes', key, 'name'], key]], notes: [note] };
    }
    scripts[file] = changed;
  }
  return { scripts, notes: Object.keys(scripts).map((file) => `The handoff in ${file} now names "${newSlug}".`) };
}

function keepAgent({ bundle, workflow, key }: Rename): Partial<Renaming> {
  const node = lookUp(workflow, ['nodes', key]) ?? null;
  if (typeOf(node) !== 'llm' || own(node, 'agent') !== undefined) return {};
  const agents = [
    own(workflow, 'rootAgent') ?? bundle.name,
    ...nodesIn(workflow).map(([, each]) => own(each, 'agent')),
  ];
  const isUsed = agents.map(textIn).includes(key) || scriptsOf(bundle).some(([, text]) => text.includes(key));
  return isUsed
    ? {
        edits: [[['nodes', key, 'agent'], key]],
        notes: [`The node's agent is still "${key}", which is used elsewhere.`],
      }
    : {};
}

function pageScriptOf(key: string, node: Json): string | undefined {
  const script = own(node, 'script');
  if (typeOf(node) !== 'browser' || typeof script !== 'string') return undefined;
  return posix.relative('/home/agent', posix.resolve('/home/agent/shared', key, script.replaceAll('\\', '/')));
}

function scriptsOf({ files }: Bundle): [file: string, text: string][] {
  return [...files].flatMap(([file, bytes]) => (isScriptFile(file) ? [[file, bytes.toString()]] : []));
}
