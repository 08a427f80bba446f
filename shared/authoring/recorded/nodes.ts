// Divides a recording's steps into nodes, as the person has said, and otherwise as the steps suggest.
import { hiddenText } from '../../contract/actions.ts';
import type { DraftNode, RecordingPlan } from '../../contract/recording.ts';
import { slugOf } from '../../workflow/model/slug.ts';
import { hasSent, isPress, subjectOf, typedIn, type Step } from './steps.ts';

export interface RecordedNode extends Pick<DraftNode, 'from' | 'key' | 'role'> {
  steps: Step[];
}

/** A user name and perhaps a company's number come before a password. Any more is work, and no sign-in. */
const mostFieldsBeforePassword = 3;

export function isPasswordStep(step: Step): boolean {
  return step.password !== undefined || typedIn(step)[0] === hiddenText;
}

/** The press that completes a sign-in at the start of the steps, and any one-time code after it. */
export function signInEndOf(steps: Step[]): Step | undefined {
  const isField = (step: Step): boolean => step.action?.tool === 'fill' && !isPasswordStep(step);
  const first = steps.findIndex(isPasswordStep);
  if (first < 0 || steps.slice(0, first).filter(isField).length > mostFieldsBeforePassword) return undefined;
  let end: Step | undefined;
  for (const [at, step] of steps.entries()) {
    const isOpen = at >= first && (!end || steps.slice(steps.indexOf(end), at + 1).some(isPasswordStep));
    if (!isOpen && at > first && step.action) break;
    // A press that leaves the page as it was has only shown the password, or the like.
    if (isOpen && isPress(step) && (hasSent(step) || step.after !== step.action?.page)) end = step;
  }
  return end;
}

/** `taken` has the keys that the workflow already uses. */
export function nodesOf(
  steps: Step[],
  plan: RecordingPlan,
  taken: Iterable<string>,
  isOneNode: boolean,
): RecordedNode[] {
  const settings = plan.nodes ?? {};
  const signInEnd = isOneNode ? undefined : signInEndOf(steps);
  const afterSignIn = signInEnd && (steps.find(({ id, action }) => id > signInEnd.id && action)?.id ?? Infinity);
  const starts = [0, ...(isOneNode ? [] : Object.keys(settings).map(Number)), afterSignIn ?? 0]
    .filter((from) => from === 0 || !settings[from]?.isJoined)
    .sort((a, b) => a - b);
  // A dialog's answer stays with the action that opened it.
  const placeOf = (step: Step, at: number): number =>
    step.action?.tool === 'answer_dialog' ? (steps[at - 1] ?? step).id : step.id;
  const groups = [...Map.groupBy(steps, (step, at) => starts.findLast((from) => from <= placeOf(step, at)) ?? 0)];

  const keys = new Set(taken);
  let isInSetup = !isOneNode;
  return groups.map(([from, own]) => {
    const isBeforeTheSubmit = groups.some(([later]) => later > from && settings[later]?.role === 'submit');
    const isSignIn = signInEnd !== undefined && own.every(({ id }) => id < (afterSignIn ?? 0));
    const likely = isSignIn ? 'setup' : own.some(hasSent) && !isBeforeTheSubmit ? 'submit' : 'repeatable';
    const wanted = settings[from]?.role ?? likely;
    isInSetup &&= wanted === 'setup';
    const role = wanted === 'setup' && !isInSetup ? 'repeatable' : wanted;
    const name = slugOf(settings[from]?.name ?? '').slice(0, 60) || nameFor(own, role);
    let key = name;
    for (let copy = 2; keys.has(key); copy++) key = `${name}_${copy}`;
    keys.add(key);
    return { from, key, role, steps: own };
  });
}

function nameFor(steps: Step[], role: RecordedNode['role']): string {
  if (role === 'setup') return steps.some(isPasswordStep) ? 'sign_in' : 'set_up';
  if (role === 'repeatable' && steps.some(({ action }) => action?.tool === 'fill')) return 'fill_in';
  const { action } = steps.findLast(hasSent) ?? steps.findLast(isPress) ?? {};
  const pressed = action?.tool === 'click' ? slugOf(subjectOf(action)) : '';
  if (/^\D{1,30}$/.test(pressed)) return pressed;
  return role === 'submit' ? 'submit' : steps.some((step) => step.action) ? 'go_on' : 'read';
}
