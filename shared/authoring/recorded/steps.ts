// The steps of a person's recording, read from a run's events.
import type { Marker } from '../../agent/snapshot.ts';
import type { BrowserAction, Pointed } from '../../contract/actions.ts';
import type { RunEvent } from '../../contract/events.ts';
import type { Screen } from '../../contract/live.ts';
import type { TypedPassword } from '../../storage/live.ts';
import { fillsField, textsOf } from '../actions.ts';
import type { RecordedAction } from '../history.ts';
import { shapeOf } from '../locators.ts';

/** It has either `action` or `pointed`. */
export interface Step {
  id: number;
  action?: RecordedAction;
  pointed?: Pointed;
  password?: TypedPassword | undefined;
  /** It is still under way, so its password has not been kept yet. */
  isNewest?: boolean;
  /** Where it was done. Tabs count from 1. */
  url: string;
  tab: number;
  /** What the page showed after it. */
  after: Marker[];
}

/** `events` are the person's, from the start of the recording. */
export function stepsIn(events: RunEvent[], newest: Screen['newest']): Step[] {
  const steps: Step[] = [];
  let [url, page, tab] = ['', [] as Marker[], 1];
  const add = (step: Pick<Step, 'action' | 'pointed' | 'isNewest'>): void => {
    const { action } = step;
    // What a dialog's answer sends belongs to the action that opened the dialog.
    if (action?.tool === 'answer_dialog') steps.at(-1)?.action?.sent.push(...action.sent.splice(0));
    steps.push({ ...step, id: steps.length, url, tab, after: page });
    tab = action?.tool === 'switch_tab' ? action.tab : action?.tool === 'close_tab' ? 1 : tab;
  };
  for (const event of events) {
    if (event.type === 'person.action') add({ action: { ...event, sent: [...event.sent], page } });
    if (event.type === 'person.pointed') add({ pointed: event });
    if (event.type !== 'person.page') continue;
    [url, page] = [event.url, event.marks];
    const last = steps.at(-1);
    if (last) last.after = page;
  }
  if (newest?.step === steps.length) {
    const effects = { sent: [...newest.sent], downloads: [], openedTab: false };
    add({ action: { ...newest.action, ...effects, ok: true, page }, isNewest: true });
  }
  return steps;
}

/** The text that the step types, chooses, uploads or opens. */
export function typedIn({ action }: Step): string[] {
  if (action?.tool === 'answer_dialog') return action.accept && action.text ? [action.text] : [];
  return action ? textsOf(action) : [];
}

export function hasSent({ action }: Step): boolean {
  return !!action?.sent.length;
}

/** Whether the step can lead to another page. */
export function isPress({ action }: Step): boolean {
  return action?.tool === 'press' || (action?.tool === 'click' && !fillsField(action));
}

/** The texts by which the element is found, without its role. */
export function namesIn({ locator }: Pick<RecordedAction, 'locator'>): string[] {
  const { strings, between } = locator === undefined ? { strings: [], between: [] } : shapeOf(locator);
  return strings.filter((_text, at) => !between[at]?.endsWith('getByRole('));
}

export function subjectOf(action: RecordedAction): string {
  return namesIn(action).at(-1) ?? /getByRole\('(\w+)'/.exec(action.locator ?? '')?.[1] ?? 'the page';
}

const verbs: Partial<Record<BrowserAction['tool'], string>> = {
  click: 'Click',
  double_click: 'Double-click',
  right_click: 'Right-click',
  drag: 'Drag',
  fill: 'Fill in',
  select: 'Choose in',
  upload: 'Upload to',
};

export function labelOf({ action, pointed }: Step): string {
  if (!action) return pointed?.purpose === 'read' ? 'Read' : 'Wait for';
  if (action.tool === 'navigate') return 'Open';
  if (action.tool === 'press') return `Press ${action.key}`;
  if (action.tool === 'switch_tab') return `Go to tab ${action.tab}`;
  if (action.tool === 'close_tab') return 'Close the tab';
  if (action.tool === 'answer_dialog') return `${action.accept ? 'Accept' : 'Dismiss'} the dialog`;
  const isTick = action.tool === 'click' && action.role === 'checkbox';
  const verb = isTick ? (action.wasChecked ? 'Untick' : 'Tick') : (verbs[action.tool] ?? action.tool);
  return `${verb} “${subjectOf(action)}”`;
}
