// The model's actions, less its detours, as statements of a script.
import { own } from '../core/json.ts';
import { cutText } from '../core/text.ts';
import { asText } from '../workflow/expressions/templates.ts';
import { indented, NotScriptable, quoted, type Names } from './code.ts';
import type { RecordedAction, Recording } from './history.ts';
import { isOneLocator, locatorFor, type LocatorSample } from './locators.ts';
import type { Use, Values } from './values.ts';

/** An action that a script must repeat, with the dialogs that it opened. */
export interface Move extends RecordedAction {
  recording: Recording;
  dialogs: RecordedAction[];
}

const onlyLooks = ['screenshot', 'wait', 'list_files', 'read_file', 'scroll'];

export function fillsAField({ tool, wasChecked }: RecordedAction): boolean {
  return tool === 'fill' || tool === 'select' || (tool === 'click' && wasChecked !== undefined);
}

export function movesOf(recording: Recording): Move[] {
  const moves: Move[] = [];
  for (const action of recording.actions) {
    const last = moves.at(-1);
    if (onlyLooks.includes(action.tool) || (!action.ok && !action.sent?.length)) continue;
    if (action.tool === 'answer_dialog' && last) {
      last.dialogs.push(action);
      last.sent = [...(last.sent ?? []), ...(action.sent ?? [])];
      continue;
    }
    // A field that is filled again was filled wrongly.
    const earlier = moves.findLastIndex((move) => move.locator === action.locator || !fillsAField(move));
    if (action.tool === 'fill' && moves[earlier]?.tool === 'fill') moves.splice(earlier, 1);
    moves.push({ ...action, recording, dialogs: [] });
  }
  return moves;
}

export function locatorSamples(moves: Move[]): LocatorSample[] {
  return moves.flatMap(({ locator, recording }) => (locator === undefined ? [] : [{ locator, recording }]));
}

export function areOneMove(moves: Move[], values: Values): boolean {
  const kinds = moves.map(({ tool, key, tab, locator, values, paths, dialogs }) =>
    JSON.stringify([tool, key, tab, !locator, values?.length, paths?.length, dialogs.map(({ accept }) => accept)]),
  );
  return new Set(kinds).size === 1 && (moves[0]?.locator === undefined || isOneLocator(locatorSamples(moves), values));
}

export function describeMove({ tool, locator, url, key }: RecordedAction): string {
  return cutText([tool, locator ?? url, key].filter(Boolean).join(' '), 150);
}

export function methodOf({ tool, wasChecked, role, isAField }: RecordedAction): string {
  if (tool === 'click' && wasChecked !== undefined) return wasChecked && role === 'checkbox' ? 'uncheck' : 'check';
  return asText(
    own({ navigate: 'goto', select: 'selectOption', upload: isAField ? 'setInputFiles' : 'click' }, tool) ?? tool,
  );
}

/** The code of what the move types, chooses or opens. `moves` are one move, as each recording has it. */
export function argumentOf(moves: [Move, ...Move[]], values: Values): string {
  const [move] = moves;
  const what = `the value for ${describeMove({ ...move, url: undefined })}`;
  const codeOf = (textOf: (each: Move) => string | null | undefined, use: Use = 'typed'): string =>
    values.codeFor(
      moves.map((each) => ({ text: textOf(each) ?? '', recording: each.recording })),
      use,
      what,
    );
  if (move.tool === 'navigate') return codeOf(({ url }) => url, 'address');
  if (move.tool === 'fill') return codeOf(({ text }) => text);
  if (move.tool === 'press') return quoted(move.key ?? '');
  const listed = (move.values ?? move.paths ?? []).map((_item, index) =>
    codeOf((each) => (each.values ?? each.paths)?.[index]),
  );
  return listed.length > 1 ? `[${listed.join(', ')}]` : listed.join('');
}

/** `awaitsResponse` is for a submit after which the page shows nothing new to wait for. */
export function statementsOf(moves: [Move, ...Move[]], values: Values, names: Names, awaitsResponse = false): string[] {
  const [move] = moves;
  const { tool, locator, tab = 1, dialogs } = move;
  if (tool === 'switch_tab') return [`page = page.context().pages()[${tab - 1}];`];
  if (tool === 'close_tab') return ['await page.close();', 'page = page.context().pages().at(-1) ?? page;'];
  if (tool === 'answer_dialog' || dialogs.length > 1)
    throw new NotScriptable('The model answered dialogs that no one action had opened. Script this node by hand.');

  const subject =
    locator === undefined ? (tool === 'press' ? 'page.keyboard' : 'page') : locatorFor(locatorSamples(moves), values);
  const argument = argumentOf(moves, values);
  if (tool === 'upload' && !move.isAField) {
    const chooser = names.take('chooser', '');
    return [
      `const [${chooser}] = await Promise.all([page.waitForEvent('filechooser'), ${subject}.click()]);`,
      `await ${chooser}.setFiles(${argument});`,
    ];
  }

  const downloads = moves.every((each) => each.downloads?.length);
  // Chromium reports a navigation that turns into a download as failed.
  const action = `${subject}.${methodOf(move)}(${argument})${downloads && tool === 'navigate' ? '.catch(() => {})' : ''}`;
  const awaited = [
    downloads && "page.waitForEvent('download')",
    !downloads && moves.every(({ openedTab }) => openedTab) && "page.context().waitForEvent('page')",
    awaitsResponse && "page.waitForResponse((response) => response.request().method() !== 'GET')",
  ].filter((code) => code !== false);
  const answers = dialogs.map(({ accept, text }) => {
    const typed =
      accept && text
        ? values.codeFor(
            moves.map(({ dialogs, recording }) => ({ text: dialogs[0]?.text ?? '', recording })),
            'typed',
            'the answer to a dialog',
          )
        : '';
    return `page.once('dialog', (dialog) => dialog.${accept ? 'accept' : 'dismiss'}(${typed}));`;
  });
  const lines = [...awaited, action].map((code) => `${code},`);
  return [
    ...answers,
    ...(awaited.length > 0 ? ['await Promise.all([', ...indented(lines), ']);'] : [`await ${action};`]),
  ];
}
