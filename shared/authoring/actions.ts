// Turns the model's actions into a script's statements, leaving out scrolls, failures and corrected fills.
import { cutText } from '../core/text.ts';
import { indented, NotScriptable, quoted, type Names } from './code.ts';
import type { RecordedAction, Recording } from './history.ts';
import { isSameLocator, locatorFor, locatorSamples } from './locators.ts';
import type { Values } from './values.ts';

/** An action that a script must repeat, with the dialogs that it opened. */
export type ScriptAction = RecordedAction & {
  recording: Recording;
  dialogs: Extract<RecordedAction, { tool: 'answer_dialog' }>[];
};

export function fillsField({ tool, wasChecked }: RecordedAction): boolean {
  return tool === 'fill' || tool === 'select' || (tool === 'click' && wasChecked !== undefined);
}

export function actionsOf(recording: Recording): ScriptAction[] {
  const actions: ScriptAction[] = [];
  for (const recorded of recording.actions) {
    const last = actions.at(-1);
    if (recorded.tool === 'scroll' || (!recorded.ok && recorded.sent.length === 0)) continue;
    if (recorded.tool === 'answer_dialog' && last) {
      last.dialogs.push(recorded);
      last.sent = [...last.sent, ...recorded.sent];
      continue;
    }
    // If a field is filled twice, the first value was a mistake.
    const earlier = actions.findLastIndex((action) => action.locator === recorded.locator || !fillsField(action));
    if (recorded.tool === 'fill' && actions[earlier]?.tool === 'fill') actions.splice(earlier, 1);
    actions.push({ ...recorded, recording, dialogs: [] });
  }
  return actions;
}

export function isSameAction(actions: ScriptAction[], values: Values): boolean {
  const kinds = actions.map((action) => {
    const constant =
      action.tool === 'press' ? action.key : action.tool === 'switch_tab' ? action.tab : textsOf(action).length;
    return JSON.stringify([action.tool, constant, !action.locator, action.dialogs.map(({ accept }) => accept)]);
  });
  return (
    new Set(kinds).size === 1 && (actions[0]?.locator === undefined || isSameLocator(locatorSamples(actions), values))
  );
}

/** Returns the texts that the action types, selects, uploads or navigates to. */
function textsOf(action: RecordedAction): string[] {
  if (action.tool === 'navigate') return [action.url];
  if (action.tool === 'fill') return [action.text];
  return action.tool === 'select' ? action.values : action.tool === 'upload' ? action.paths : [];
}

export function describeAction(action: RecordedAction): string {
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
export function argumentOf(actions: [ScriptAction, ...ScriptAction[]], values: Values): string {
  const [action] = actions;
  if (action.tool === 'press') return quoted(action.key);
  const [use, what] =
    action.tool === 'navigate' ? (['address', 'navigate'] as const) : (['typed', describeAction(action)] as const);
  const listed = textsOf(action).map((_text, index) => {
    const samples = actions.map((each) => ({ text: textsOf(each)[index] ?? '', recording: each.recording }));
    return values.codeFor(samples, use, `the value for ${what}`);
  });
  return listed.length > 1 ? `[${listed.join(', ')}]` : listed.join('');
}

/** Set `awaitsResponse` for a submit after which the page shows nothing new to wait for. */
export function statementsOf(
  actions: [ScriptAction, ...ScriptAction[]],
  values: Values,
  names: Names,
  awaitsResponse = false,
): string[] {
  const [action] = actions;
  const { tool, locator, dialogs } = action;
  if (tool === 'switch_tab') return [`page = page.context().pages()[${action.tab - 1}];`];
  if (tool === 'close_tab') return ['await page.close();', 'page = page.context().pages().at(-1) ?? page;'];
  if (tool === 'answer_dialog' || dialogs.length > 1)
    throw new NotScriptable(
      'The model answered dialogs that cannot be matched one to one with its actions. Script this node by hand.',
    );

  const subject =
    locator === undefined ? (tool === 'press' ? 'page.keyboard' : 'page') : locatorFor(locatorSamples(actions), values);
  const argument = argumentOf(actions, values);
  if (tool === 'upload' && !action.isAField) {
    const chooser = names.take('chooser', '');
    return [
      `const [${chooser}] = await Promise.all([page.waitForEvent('filechooser'), ${subject}.click()]);`,
      `await ${chooser}.setFiles(${argument});`,
    ];
  }

  const downloads = actions.every((each) => each.downloads.length);
  // Chromium reports a navigation that turns into a download as failed.
  const call = `${subject}.${methodOf(action)}(${argument})${downloads && tool === 'navigate' ? '.catch(() => {})' : ''}`;
  const awaited = [
    downloads && "page.waitForEvent('download')",
    !downloads && actions.every(({ openedTab }) => openedTab) && "page.context().waitForEvent('page')",
    awaitsResponse && "page.waitForResponse((response) => response.request().method() !== 'GET')",
  ].filter((code) => code !== false);
  const answers = dialogs.map(({ accept, text }) => {
    const typed =
      accept && text
        ? values.codeFor(
            actions.map(({ dialogs, recording }) => ({ text: dialogs[0]?.text ?? '', recording })),
            'typed',
            'the answer to a dialog',
          )
        : '';
    return `page.once('dialog', (dialog) => dialog.${accept ? 'accept' : 'dismiss'}(${typed}));`;
  });
  const lines = [...awaited, call].map((code) => `${code},`);
  return [
    ...answers,
    ...(awaited.length > 0 ? ['await Promise.all([', ...indented(lines), ']);'] : [`await ${call};`]),
  ];
}
