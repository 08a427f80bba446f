// Turns the model's actions into a script's statements, leaving out scrolls, failures and corrected fills.
import { cutText } from '../core/text.ts';
import { indented, NotScriptable, quoted, type Names } from './code.ts';
import type { RecordedAction, Recording } from './history.ts';
import { isOneLocator, locatorFor, type LocatorSample } from './locators.ts';
import type { Values } from './values.ts';

/** An action that a script must repeat, with the dialogs that it opened. */
export type Move = RecordedAction & {
  recording: Recording;
  dialogs: Extract<RecordedAction, { tool: 'answer_dialog' }>[];
};

export function fillsAField({ tool, wasChecked }: RecordedAction): boolean {
  return tool === 'fill' || tool === 'select' || (tool === 'click' && wasChecked !== undefined);
}

export function movesOf(recording: Recording): Move[] {
  const moves: Move[] = [];
  for (const action of recording.actions) {
    const last = moves.at(-1);
    if (action.tool === 'scroll' || (!action.ok && action.sent.length === 0)) continue;
    if (action.tool === 'answer_dialog' && last) {
      last.dialogs.push(action);
      last.sent = [...last.sent, ...action.sent];
      continue;
    }
    // If a field is filled twice, the first value was a mistake.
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
  const kinds = moves.map((move) => {
    const constant = move.tool === 'press' ? move.key : move.tool === 'switch_tab' ? move.tab : textsOf(move).length;
    return JSON.stringify([move.tool, constant, !move.locator, move.dialogs.map(({ accept }) => accept)]);
  });
  return new Set(kinds).size === 1 && (moves[0]?.locator === undefined || isOneLocator(locatorSamples(moves), values));
}

/** Returns the texts that the action types, selects, uploads or navigates to. */
function textsOf(action: RecordedAction): string[] {
  if (action.tool === 'navigate') return [action.url];
  if (action.tool === 'fill') return [action.text];
  return action.tool === 'select' ? action.values : action.tool === 'upload' ? action.paths : [];
}

export function describeMove(action: RecordedAction): string {
  const subject = action.tool === 'navigate' ? action.url : action.locator;
  return cutText([action.tool, subject, action.tool === 'press' && action.key].filter(Boolean).join(' '), 150);
}

export function methodOf(action: RecordedAction): string {
  const { tool, wasChecked, role } = action;
  if (tool === 'click' && wasChecked !== undefined) return wasChecked && role === 'checkbox' ? 'uncheck' : 'check';
  if (tool === 'upload') return action.isAField ? 'setInputFiles' : 'click';
  return tool === 'navigate' ? 'goto' : tool === 'select' ? 'selectOption' : tool;
}

/** Returns the code for the action's argument. `actions` holds the same action from each recording. */
export function argumentOf(moves: [Move, ...Move[]], values: Values): string {
  const [move] = moves;
  if (move.tool === 'press') return quoted(move.key);
  const [use, what] =
    move.tool === 'navigate' ? (['address', 'navigate'] as const) : (['typed', describeMove(move)] as const);
  const listed = textsOf(move).map((_text, index) => {
    const samples = moves.map((each) => ({ text: textsOf(each)[index] ?? '', recording: each.recording }));
    return values.codeFor(samples, use, `the value for ${what}`);
  });
  return listed.length > 1 ? `[${listed.join(', ')}]` : listed.join('');
}

/** Set `awaitsResponse` for a submit after which the page shows nothing new to wait for. */
export function statementsOf(moves: [Move, ...Move[]], values: Values, names: Names, awaitsResponse = false): string[] {
  const [move] = moves;
  const { tool, locator, dialogs } = move;
  if (tool === 'switch_tab') return [`page = page.context().pages()[${move.tab - 1}];`];
  if (tool === 'close_tab') return ['await page.close();', 'page = page.context().pages().at(-1) ?? page;'];
  if (tool === 'answer_dialog' || dialogs.length > 1)
    throw new NotScriptable(
      'The model answered dialogs that cannot be matched one to one with its actions. Script this node by hand.',
    );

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

  const downloads = moves.every((each) => each.downloads.length);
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
