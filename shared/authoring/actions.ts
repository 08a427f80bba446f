// Turns the model's actions into a script's statements, leaving out scrolls, failures and corrected fills.
import { keepWindowsOpen } from '../agent/pdf-tool.ts';
import { dragSteps } from '../agent/pointer-tools.ts';
import { isNear, type ActionTarget, type Point } from '../contract/actions.ts';
import { cutText } from '../core/text.ts';
import { indented, NotScriptable, objectOf, quoted, type Names } from './code.ts';
import type { RecordedAction, Recording } from './history.ts';
import { isSameLocator, locatorFor, locatorSamples } from './locators.ts';
import type { Values } from './values.ts';

/** An action that a script must repeat, with the dialogs that it opened. */
export type ScriptAction = RecordedAction & {
  recording: Recording;
  dialogs: Extract<RecordedAction, { tool: 'answer_dialog' }>[];
  /** This is a `fill` that only empties a field, before keys are typed into it. */
  isClearing?: boolean;
};

/** The same action from each recording. */
type Alike = [ScriptAction, ...ScriptAction[]];

export function fillsField({ tool, wasChecked }: RecordedAction): boolean {
  return ['fill', 'type', 'select'].includes(tool) || (tool === 'click' && wasChecked !== undefined);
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
    if (replacesText(recorded) && replacesText(actions[earlier])) actions.splice(earlier, 1);
    actions.push({ ...recorded, recording, dialogs: [] });
  }
  return actions.flatMap(stepsOf);
}

function replacesText(action: RecordedAction | undefined): boolean {
  return action?.tool === 'fill' || (action?.tool === 'type' && action.isAField);
}

/** Splits an action that takes two calls in a script, so that a repair can match each call. */
function stepsOf(action: ScriptAction): ScriptAction[] {
  const { selector = '', locator, role = null, recording, page, ok } = action;
  if (locator === undefined) return [action];
  const quiet = { recording, page, ok, sent: [], downloads: [], openedTab: false, dialogs: [] };
  if (action.tool === 'type' && action.isAField)
    return [{ ...quiet, tool: 'fill', selector, locator, role, text: '', isClearing: true }, action];
  if (action.tool === 'save_pdf' && !action.openedTab)
    return [
      { ...action, tool: 'click', selector, locator, role },
      { ...quiet, tool: 'save_pdf', name: action.name },
    ];
  return [action];
}

export function isSameAction(actions: ScriptAction[], values: Values): boolean {
  const kinds = actions.map((action) => {
    const constant =
      action.tool === 'press' ? action.key : action.tool === 'switch_tab' ? action.tab : textsOf(action).length;
    const answers = action.dialogs.map(({ accept }) => accept);
    return JSON.stringify([action.tool, constant, !action.locator, action.isClearing, answers]);
  });
  const isSamePlace = (places: (Partial<ActionTarget> & { recording: Recording })[]): boolean =>
    places[0]?.locator === undefined ||
    (places.every(({ position }) => isNear(position, places[0]?.position)) &&
      isSameLocator(locatorSamples(places), values));
  return new Set(kinds).size === 1 && isSamePlace(actions) && isSamePlace(dropTargetsOf(actions));
}

function dropTargetsOf(actions: ScriptAction[]): (ActionTarget & { recording: Recording })[] {
  return actions.flatMap((action) => (action.tool === 'drag' ? [{ ...action.onto, recording: action.recording }] : []));
}

/** Returns the texts that the action types, selects, uploads or navigates to. */
export function textsOf(action: RecordedAction): string[] {
  if (action.tool === 'navigate') return [action.url];
  if (action.tool === 'fill' || action.tool === 'type') return [action.text];
  return action.tool === 'select' ? action.values : 'paths' in action ? action.paths : [];
}

export function describeAction(action: RecordedAction): string {
  const subject = action.tool === 'navigate' ? action.url : action.locator;
  const at = action.position && `at ${action.position.x}, ${action.position.y}`;
  const detail = action.tool === 'press' ? action.key : action.tool === 'drag' && `to ${action.onto.locator}`;
  return cutText([action.tool, subject, at, detail].filter(Boolean).join(' '), 150);
}

const methods: Partial<Record<RecordedAction['tool'], string>> = {
  navigate: 'goto',
  select: 'selectOption',
  double_click: 'dblclick',
  right_click: 'click',
  drag: 'dragTo',
};

export function methodOf(action: ScriptAction): string {
  const { tool, wasChecked, role, locator } = action;
  if (tool === 'click' && wasChecked !== undefined) return wasChecked && role === 'checkbox' ? 'uncheck' : 'check';
  if (tool === 'upload') return action.isAField ? 'setInputFiles' : 'click';
  if (tool === 'type') return locator === undefined ? 'type' : 'pressSequentially';
  if (tool === 'save_pdf') return locator === undefined ? 'pdf' : 'click';
  return action.isClearing ? 'clear' : (methods[tool] ?? tool);
}

/** Returns the code for the action's argument. */
export function argumentOf(actions: Alike, values: Values): string {
  const [action] = actions;
  if (action.isClearing) return '';
  if (action.tool === 'press') return quoted(action.key);
  if (action.tool === 'drag') return locatorFor(locatorSamples(dropTargetsOf(actions)), values);
  const [use, what] =
    action.tool === 'navigate' ? (['address', 'navigate'] as const) : (['typed', describeAction(action)] as const);
  const listed = textsOf(action).map((_text, index) => {
    const samples = actions.map((each) => ({ text: textsOf(each)[index] ?? '', recording: each.recording }));
    return values.codeFor(samples, use, `the value for ${what}`);
  });
  return listed.length > 1 ? `[${listed.join(', ')}]` : listed.join('');
}

/** Returns the code for Playwright's options, which is empty if the action needs none. */
export function optionsOf(action: ScriptAction): string {
  const pointOf = (point: Point | undefined): string | undefined => point && `{ x: ${point.x}, y: ${point.y} }`;
  const options =
    action.tool === 'drag'
      ? {
          sourcePosition: pointOf(action.position),
          targetPosition: pointOf(action.onto.position),
          steps: `${dragSteps}`,
        }
      : {
          button: action.tool === 'right_click' ? "'right'" : undefined,
          position: pointOf(action.position),
          // Playwright takes the map's area for something that covers the image.
          force: action.isImageMap ? 'true' : undefined,
        };
  const entries = Object.entries(options).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return entries.length > 0 ? objectOf(entries) : '';
}

/** A name that the model made up is no part of the task. The time keeps one file from replacing another. */
function pdfOptionsOf(actions: Alike, values: Values): string {
  const samples = actions.map((each) => ({
    text: each.tool === 'save_pdf' ? each.name : '',
    recording: each.recording,
  }));
  const parts = values.fit(samples, 'typed') ?? [];
  const isGiven = parts.some((part) => typeof part !== 'string') || samples.every(({ text }) => values.isInNode(text));
  const paths = samples.map((sample) => ({ ...sample, text: `downloads/${sample.text}` }));
  const path =
    parts.length > 0 && isGiven
      ? values.codeFor(paths, 'path', "the PDF file's name")
      : '`downloads/page-${Date.now()}.pdf`';
  return `{ path: ${path}, printBackground: true }`;
}

/** Set `awaitsResponse` for a submit after which the page shows nothing new to wait for. */
export function statementsOf(actions: Alike, values: Values, names: Names, awaitsResponse = false): string[] {
  const [action] = actions;
  const { tool, locator, dialogs } = action;
  if (tool === 'switch_tab') return [`page = page.context().pages()[${action.tab - 1}];`];
  if (tool === 'close_tab') return ['await page.close();', 'page = page.context().pages().at(-1) ?? page;'];
  if (tool === 'answer_dialog' || dialogs.length > 1)
    throw new NotScriptable(
      'The model answered dialogs that cannot be matched one to one with its actions. Script this node by hand.',
    );

  const isOnKeyboard = tool === 'press' || tool === 'type';
  const subject =
    locator === undefined ? (isOnKeyboard ? 'page.keyboard' : 'page') : locatorFor(locatorSamples(actions), values);
  const [argument, options] = [argumentOf(actions, values), optionsOf(action)];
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
  if (tool === 'upload' && !action.isAField) {
    const chooser = names.take('chooser', '');
    return [
      ...answers,
      `const [${chooser}] = await Promise.all([page.waitForEvent('filechooser'), ${subject}.click(${options})]);`,
      `await ${chooser}.setFiles(${argument});`,
    ];
  }
  if (tool === 'save_pdf' && locator === undefined) return [`await page.pdf(${pdfOptionsOf(actions, values)});`];
  if (tool === 'save_pdf') {
    const [script, window] = [names.take('keep open', ''), names.take('print window', '')];
    return [
      ...answers,
      `const ${script} = await page.context().addInitScript(${quoted(keepWindowsOpen)});`,
      `const [${window}] = await Promise.all([page.context().waitForEvent('page'), ${subject}.click(${options})]);`,
      `await ${window}.waitForLoadState();`,
      `await ${window}.pdf(${pdfOptionsOf(actions, values)});`,
      `await ${window}.close();`,
      `await ${script}.dispose();`,
    ];
  }

  const parameters = [tool === 'drop' ? `{ files: ${argument} }` : argument, options].filter(Boolean).join(', ');
  const downloads = actions.every((each) => each.downloads.length);
  // Chromium reports a navigation that turns into a download as failed.
  const call = `${subject}.${methodOf(action)}(${parameters})${downloads && tool === 'navigate' ? '.catch(() => {})' : ''}`;
  const awaited = [
    downloads && "page.waitForEvent('download')",
    !downloads && actions.every(({ openedTab }) => openedTab) && "page.context().waitForEvent('page')",
    awaitsResponse && "page.waitForResponse((response) => response.request().method() !== 'GET')",
  ].filter((code) => code !== false);
  const lines = [...awaited, call].map((code) => `${code},`);
  return [
    ...answers,
    ...(awaited.length > 0 ? ['await Promise.all([', ...indented(lines), ']);'] : [`await ${call};`]),
  ];
}
