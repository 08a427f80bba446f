// Merges several recordings of one node into a script's body, with an `if` wherever the recordings differ.
import type { Marker } from '../agent/snapshot.ts';
import type { StoredStep } from '../contract/run.ts';
import { nodeOf } from '../workflow/model/graph.ts';
import { actionsOf, describeAction, fillsField, isSameAction, statementsOf, type ScriptAction } from './actions.ts';
import { indented, NotScriptable, quoted } from './code.ts';
import { endingOf, type ScriptContext } from './ending.ts';
import type { Recording } from './history.ts';
import { findMarker, markerLocator, shapeOf } from './locators.ts';
import type { Values } from './values.ts';

/** A position in one recording. */
interface Cursor {
  recording: Recording;
  /** These are the actions that have not been written yet. */
  actions: ScriptAction[];
  last: ScriptAction | undefined;
  /** On a detour, this is the page where it rejoins the other recordings. */
  rejoinsAt?: Marker[] | undefined;
}

export function bodyOf(recordings: Recording[], context: ScriptContext): string[] {
  const cursors = recordings.map((recording) => ({ recording, actions: actionsOf(recording), last: undefined }));
  return write(cursors, context, false);
}

const maxDetour = 8;

const recordingsOf = (cursors: Cursor[]): Recording[] => cursors.map(({ recording }) => recording);
const pageOf = ({ actions, rejoinsAt, recording }: Cursor): Marker[] =>
  actions[0]?.page ?? rejoinsAt ?? recording.lastPage;

/** Returns the recorded step, which names the next node, if the cursor is at the end of its recording. */
const exitOf = ({ actions, rejoinsAt, recording }: Cursor): StoredStep | undefined =>
  actions.length === 0 && !rejoinsAt ? recording.step : undefined;

/** `hasWaited` means that the script has already waited for the page that the cursors are at. */
function write(start: Cursor[], context: ScriptContext, hasWaited: boolean): string[] {
  const { values, names } = context;
  const lines: string[] = [];
  for (let cursors = start; ; hasWaited = false) {
    const groups = groupsOf(cursors, values);
    if (groups.length > 1) return [...lines, ...(detourOf(groups, context) ?? branchesOf(groups, context))];
    const actions = cursors.flatMap((cursor) => cursor.actions.slice(0, 1)) as [ScriptAction, ...ScriptAction[]];
    if (actions.length === 0 && cursors[0]?.rejoinsAt) return lines;
    if (!hasWaited) lines.push(...waitFor(cursors, values, selectorOf(cursors, context)));
    if (actions.length === 0) return [...lines, ...endingOf(recordingsOf(cursors) as [Recording], context)];

    const isOnNewPage = cursors.every(
      ({ last, actions: [action] }) =>
        last && !fillsField(last) && last.tool !== 'navigate' && last.page !== action?.page,
    );
    if (isOnNewPage && lines.length > 0) lines.push('');
    cursors = cursors.map((cursor) => cutAt(cursor, 1).tail);
    const awaitsResponse =
      cursors.every((cursor) => cursor.last?.sent.length && (exitOf(cursor)?.via ?? 'selector') !== 'selector') &&
      groupsOf(cursors, values).length === 1 &&
      !newMarkerOf(cursors, values);
    lines.push(...statementsOf(actions, values, names, awaitsResponse));
  }
}

/** Groups the cursors by their next action. It reorders form fields that were filled in a different order. */
function groupsOf(cursors: Cursor[], values: Values): Cursor[][] {
  const groups: Cursor[][] = [];
  for (const cursor of cursors) {
    const { actions } = cursor;
    const fields = actions.findIndex((action) => !fillsField(action));
    const within = actions.slice(0, fields < 0 ? undefined : Math.max(fields, 1));
    const group = groups.find((members) => {
      const theirs = members.flatMap((member) => member.actions.slice(0, 1));
      if (theirs.length === 0)
        return actions.length === 0 && members.every((member) => exitOf(member)?.to === exitOf(cursor)?.to);
      const at = within.findIndex((action) => isSameAction([...theirs, action], values));
      if (at > 0) actions.unshift(...actions.splice(at, 1));
      return at >= 0;
    });
    if (group) group.push(cursor);
    else groups.push([cursor]);
  }
  return groups;
}

function markerFor(cursors: Cursor[], others: Marker[][], values: Values): Marker | undefined {
  return findMarker(cursors.map(pageOf), others, (text) => values.looksLikeData(text, recordingsOf(cursors)));
}

function newMarkerOf(cursors: Cursor[], values: Values): Marker | undefined {
  const lastPages = cursors.map(({ last }) => last?.page ?? []);
  return cursors.every(({ last }) => last) ? markerFor(cursors, lastPages, values) : undefined;
}

function selectorOf([cursor]: Cursor[], { node }: ScriptContext): string | undefined {
  const { to, via } = (cursor && exitOf(cursor)) ?? {};
  const selector =
    via === 'selector'
      ? node.transitions.find((transition) => transition.to === to && transition.selector)?.selector
      : undefined;
  return selector && `page.locator(${quoted(selector)}).filter({ visible: true })`;
}

/** Actions auto-wait, so a wait is needed only at the end, or if the element was on the previous page too. */
function waitFor(cursors: Cursor[], values: Values, selector?: string): string[] {
  const [action, last] = [cursors[0]?.actions[0], cursors[0]?.last];
  const wasThere =
    action?.locator === undefined ||
    last?.page.some(
      ([role, name]) => role === action.role && name !== '' && shapeOf(action.locator ?? '').strings.includes(name),
    );
  if (action && (!wasThere || (last && (fillsField(last) || last.tool === 'navigate')))) return [];
  const marker = newMarkerOf(cursors, values);
  const locator = selector ?? (marker && markerLocator(marker));
  return locator ? [`await ${locator}.first().waitFor();`] : [];
}

/** The wait for the page that `last` leads to, if one is needed before `next`. */
export function waitAfter(
  last: ScriptAction,
  next: ScriptAction | undefined,
  page: Marker[],
  values: Values,
): string[] {
  return waitFor([{ recording: last.recording, actions: next ? [next] : [], last, rejoinsAt: page }], values);
}

function branchesOf(groups: Cursor[][], context: ScriptContext): string[] {
  const { values, names, workflow } = context;
  const othersOf = (group: Cursor[]): Cursor[] => groups.filter((other) => other !== group).flat();
  const flags = groups.map((group) => values.flagFor(recordingsOf(group), recordingsOf(othersOf(group))));
  if (groups.length === 2 && flags[0]) {
    const wait = waitFor(groups.flat(), values, selectorOf(groups.flat(), context));
    const bodies = groups.map((group) => write(group, context, false));
    return [...wait, ...chainOf([flags[0]], bodies)];
  }

  const branches = groups.map((group) => {
    const others = othersOf(group).map(pageOf);
    const marker =
      markerFor(group, [...others, ...group.map(({ last }) => last?.page ?? [])], values) ??
      markerFor(group, others, values);
    const to = group[0] && exitOf(group[0])?.to;
    const words = to ? nodeOf(workflow, to).name : marker?.[1] || marker?.[0];
    return { group, words: words ?? '', locator: selectorOf(group, context) ?? (marker && markerLocator(marker)) };
  });
  const [known, unknown] = [branches.filter(({ locator }) => locator), branches.filter(({ locator }) => !locator)];
  // A path with no marker of its own is recognized by the others' absence, so the page must have loaded first.
  const settled =
    unknown.length === 1 && known.every(({ group }) => group[0]?.actions.length)
      ? (newMarkerOf(groups.flat(), values) ?? markerFor(groups.flat(), [], values))
      : undefined;
  if (unknown.length > 0 && !settled) {
    const paths = groups.map(
      ([cursor]) =>
        `run ${cursor?.recording.run} did ${cursor?.actions[0] ? describeAction(cursor.actions[0]) : 'nothing more'}`,
    );
    throw new NotScriptable(
      `The runs disagree, and nothing on the page or in the data says why: ${paths.join(', and ')}. Make the instructions more exact, and run again.`,
    );
  }

  const named = known.map((branch) => ({ ...branch, name: names.take(branch.words, 'sign') }));
  const anyOf = settled
    ? markerLocator(settled)
    : named.map(({ name }, index) => (index === 0 ? name : `.or(${name})`)).join('');
  const tests = named.slice(0, groups.length - 1).map(({ name }) => `await ${name}.first().isVisible()`);
  const constants = named.map(({ name, locator }) => `const ${name} = ${locator};`);
  const bodies = [...named, ...unknown].map(({ group }) => write(group, context, true));
  return ['', ...constants, `await ${anyOf}.first().waitFor();`, ...chainOf(tests, bodies)];
}

/** Returns an if/else chain with one `if` for each test. The last body runs when no test passes. */
function chainOf(tests: string[], written: string[][]): string[] {
  const bodies = written.map((body) => (body[0] === '' ? body.slice(1) : body));
  const rest = bodies.pop() ?? [];
  if (bodies.every((body) => body.some((line) => line.startsWith('return ')))) {
    return [...bodies.flatMap((body, index) => [`if (${tests[index]}) {`, ...indented(body), '}']), ...rest];
  }
  if (bodies.length === 1 && bodies[0]?.length === 0) {
    const [test = ''] = tests;
    const negated = test.startsWith('!') ? test.slice(1) : `!${test.includes(' ') ? `(${test})` : test}`;
    return rest.length > 0 ? [`if (${negated}) {`, ...indented(rest), '}'] : [];
  }
  const lines = bodies.flatMap((body, index) => [
    `${index > 0 ? '} else ' : ''}if (${tests[index]}) {`,
    ...indented(body),
  ]);
  return [...lines, ...(rest.length > 0 ? ['} else {', ...indented(rest)] : []), '}'];
}

/** Writes two paths that soon rejoin, such as with and without a banner to close. Returns undefined otherwise. */
function detourOf(groups: Cursor[][], context: ScriptContext): string[] | undefined {
  const [these = [], those = []] = groups;
  const lengths = Array.from({ length: maxDetour + 1 }, (_, total) =>
    Array.from({ length: total + 1 }, (_, mine) => [mine, total - mine]),
  ).flat();
  for (const [mine = 0, theirs = 0] of groups.length === 2 ? lengths : []) {
    const cuts = [...these.map((cursor) => cutAt(cursor, mine)), ...those.map((cursor) => cutAt(cursor, theirs))];
    const tails = cuts.map(({ tail }) => tail);
    if (groupsOf(tails, context.values).length > 1) continue;
    const heads = cuts.map(({ head }) => head);
    try {
      return [
        ...branchesOf([heads.slice(0, these.length), heads.slice(these.length)], context),
        ...write(tails, context, false),
      ];
    } catch (error) {
      // The paths split again with no visible cause. Branching fully at the first split may explain both.
      if (error instanceof NotScriptable) return undefined;
      throw error;
    }
  }
  return undefined;
}

function cutAt(cursor: Cursor, length: number): { head: Cursor; tail: Cursor } {
  const actions = cursor.actions.slice(0, length);
  const tail = { ...cursor, actions: cursor.actions.slice(length), last: actions.at(-1) ?? cursor.last };
  return { head: { ...cursor, actions, rejoinsAt: pageOf(tail) }, tail };
}
