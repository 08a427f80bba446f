// Merges several recordings of one node into a script's body, with an `if` wherever the recordings differ.
import type { Mark } from '../agent/snapshot.ts';
import type { StoredStep } from '../contract/run.ts';
import { nodeOf } from '../workflow/model/graph.ts';
import { indented, NotScriptable, quoted } from './code.ts';
import { endingOf, type Writing } from './ending.ts';
import type { Recording } from './history.ts';
import { markLocator, markOf, shapeOf } from './locators.ts';
import { areOneMove, describeMove, fillsAField, movesOf, statementsOf, type Move } from './moves.ts';
import type { Values } from './values.ts';

/** A position in one recording. */
interface Cursor {
  recording: Recording;
  /** These are the actions that have not been written yet. */
  moves: Move[];
  last: Move | undefined;
  /** On a detour, this is the page where it rejoins the other recordings. */
  rejoinsAt?: Mark[] | undefined;
}

export function bodyOf(recordings: Recording[], writing: Writing): string[] {
  const cursors = recordings.map((recording) => ({ recording, moves: movesOf(recording), last: undefined }));
  return write(cursors, writing, false);
}

const longestDetour = 8;

const recordingsOf = (cursors: Cursor[]): Recording[] => cursors.map(({ recording }) => recording);
const pageOf = ({ moves, rejoinsAt, recording }: Cursor): Mark[] => moves[0]?.page ?? rejoinsAt ?? recording.lastPage;

/** Returns the recorded step, which names the next node, if the cursor is at the end of its recording. */
const exitOf = ({ moves, rejoinsAt, recording }: Cursor): StoredStep | undefined =>
  moves.length === 0 && !rejoinsAt ? recording.step : undefined;

/** `hasWaited` means that the script has already waited for the page that the cursors are at. */
function write(start: Cursor[], writing: Writing, hasWaited: boolean): string[] {
  const { values, names } = writing;
  const lines: string[] = [];
  for (let cursors = start; ; hasWaited = false) {
    const groups = groupsOf(cursors, values);
    if (groups.length > 1) return [...lines, ...(detourOf(groups, writing) ?? branchesOf(groups, writing))];
    const moves = cursors.flatMap((cursor) => cursor.moves.slice(0, 1)) as [Move, ...Move[]];
    if (moves.length === 0 && cursors[0]?.rejoinsAt) return lines;
    if (!hasWaited) lines.push(...waitFor(cursors, writing));
    if (moves.length === 0) return [...lines, ...endingOf(recordingsOf(cursors) as [Recording], writing)];

    const isOnANewPage = cursors.every(
      ({ last, moves: [move] }) => last && !fillsAField(last) && last.tool !== 'navigate' && last.page !== move?.page,
    );
    if (isOnANewPage && lines.length > 0) lines.push('');
    cursors = cursors.map((cursor) => cutAt(cursor, 1).tail);
    const endsUnseen =
      cursors.every((cursor) => cursor.last?.sent.length && (exitOf(cursor)?.via ?? 'selector') !== 'selector') &&
      groupsOf(cursors, values).length === 1 &&
      !newMarkOf(cursors, values);
    lines.push(...statementsOf(moves, values, names, endsUnseen));
  }
}

/** Groups the cursors by their next action. It reorders form fields that were filled in a different order. */
function groupsOf(cursors: Cursor[], values: Values): Cursor[][] {
  const groups: Cursor[][] = [];
  for (const cursor of cursors) {
    const { moves } = cursor;
    const fields = moves.findIndex((move) => !fillsAField(move));
    const within = moves.slice(0, fields < 0 ? undefined : Math.max(fields, 1));
    const group = groups.find((members) => {
      const theirs = members.flatMap((member) => member.moves.slice(0, 1));
      if (theirs.length === 0)
        return moves.length === 0 && members.every((member) => exitOf(member)?.to === exitOf(cursor)?.to);
      const at = within.findIndex((move) => areOneMove([...theirs, move], values));
      if (at > 0) moves.unshift(...moves.splice(at, 1));
      return at >= 0;
    });
    if (group) group.push(cursor);
    else groups.push([cursor]);
  }
  return groups;
}

function markFor(cursors: Cursor[], others: Mark[][], values: Values): Mark | undefined {
  return markOf(cursors.map(pageOf), others, (text) => values.looksLikeData(text, recordingsOf(cursors)));
}

function newMarkOf(cursors: Cursor[], values: Values): Mark | undefined {
  const lastPages = cursors.map(({ last }) => last?.page ?? []);
  return cursors.every(({ last }) => last) ? markFor(cursors, lastPages, values) : undefined;
}

function selectorOf([cursor]: Cursor[], { node }: Writing): string | undefined {
  const { to, via } = (cursor && exitOf(cursor)) ?? {};
  const selector =
    via === 'selector'
      ? node.transitions.find((transition) => transition.to === to && transition.selector)?.selector
      : undefined;
  return selector && `page.locator(${quoted(selector)}).filter({ visible: true })`;
}

/** Actions auto-wait, so a wait is needed only at the end, or if the element was on the previous page too. */
function waitFor(cursors: Cursor[], writing: Writing): string[] {
  const [move, last] = [cursors[0]?.moves[0], cursors[0]?.last];
  const wasThere =
    move?.locator === undefined ||
    last?.page.some(
      ([role, name]) => role === move.role && name !== '' && shapeOf(move.locator ?? '').strings.includes(name),
    );
  if (move && (!wasThere || (last && (fillsAField(last) || last.tool === 'navigate')))) return [];
  const mark = newMarkOf(cursors, writing.values);
  const locator = selectorOf(cursors, writing) ?? (mark && markLocator(mark));
  return locator ? [`await ${locator}.first().waitFor();`] : [];
}

function branchesOf(groups: Cursor[][], writing: Writing): string[] {
  const { values, names, workflow } = writing;
  const othersOf = (group: Cursor[]): Cursor[] => groups.filter((other) => other !== group).flat();
  const flags = groups.map((group) => values.flagFor(recordingsOf(group), recordingsOf(othersOf(group))));
  if (groups.length === 2 && flags[0])
    return [
      ...waitFor(groups.flat(), writing),
      ...chainOf(
        [flags[0]],
        groups.map((group) => write(group, writing, false)),
      ),
    ];

  const signs = groups.map((group) => {
    const others = othersOf(group).map(pageOf);
    const mark =
      markFor(group, [...others, ...group.map(({ last }) => last?.page ?? [])], values) ??
      markFor(group, others, values);
    const to = group[0] && exitOf(group[0])?.to;
    const words = to ? nodeOf(workflow, to).name : mark?.[1] || mark?.[0];
    return { group, words: words ?? '', locator: selectorOf(group, writing) ?? (mark && markLocator(mark)) };
  });
  const [known, unknown] = [signs.filter(({ locator }) => locator), signs.filter(({ locator }) => !locator)];
  // A path with no marker of its own is recognized by the others' absence, so the page must have loaded first.
  const settled =
    unknown.length === 1 && known.every(({ group }) => group[0]?.moves.length)
      ? (newMarkOf(groups.flat(), values) ?? markFor(groups.flat(), [], values))
      : undefined;
  if (unknown.length > 0 && !settled) {
    const ways = groups.map(
      ([cursor]) =>
        `run ${cursor?.recording.run} did ${cursor?.moves[0] ? describeMove(cursor.moves[0]) : 'nothing more'}`,
    );
    throw new NotScriptable(
      `The runs disagree, and nothing on the page or in the data says why: ${ways.join(', and ')}. Make the instructions more exact, and run again.`,
    );
  }

  const named = known.map((sign) => ({ ...sign, name: names.take(sign.words, 'sign') }));
  const anyOf = settled
    ? markLocator(settled)
    : named.map(({ name }, index) => (index === 0 ? name : `.or(${name})`)).join('');
  const tests = named.slice(0, groups.length - 1).map(({ name }) => `await ${name}.first().isVisible()`);
  return [
    '',
    ...named.map(({ name, locator }) => `const ${name} = ${locator};`),
    `await ${anyOf}.first().waitFor();`,
    ...chainOf(
      tests,
      [...named, ...unknown].map(({ group }) => write(group, writing, true)),
    ),
  ];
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
function detourOf(groups: Cursor[][], writing: Writing): string[] | undefined {
  const [these = [], those = []] = groups;
  const lengths = Array.from({ length: longestDetour + 1 }, (_, total) =>
    Array.from({ length: total + 1 }, (_, mine) => [mine, total - mine]),
  ).flat();
  for (const [mine = 0, theirs = 0] of groups.length === 2 ? lengths : []) {
    const cuts = [...these.map((cursor) => cutAt(cursor, mine)), ...those.map((cursor) => cutAt(cursor, theirs))];
    const tails = cuts.map(({ tail }) => tail);
    if (groupsOf(tails, writing.values).length > 1) continue;
    const heads = cuts.map(({ head }) => head);
    try {
      return [
        ...branchesOf([heads.slice(0, these.length), heads.slice(these.length)], writing),
        ...write(tails, writing, false),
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
  const moves = cursor.moves.slice(0, length);
  const tail = { ...cursor, moves: cursor.moves.slice(length), last: moves.at(-1) ?? cursor.last };
  return { head: { ...cursor, moves, rejoinsAt: pageOf(tail) }, tail };
}
