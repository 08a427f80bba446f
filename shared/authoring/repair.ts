// Repairs a script from what the model or a person did after taking over. Code that still works is left as it is.
import { hiddenText } from '../contract/actions.ts';
import { editNode } from '../workflow/edit/edit.ts';
import { nodeHashes } from '../workflow/edit/node-hashes.ts';
import { nodeOf, type BrowserNode } from '../workflow/model/graph.ts';
import { slugOf } from '../workflow/model/slug.ts';
import type { FoundWorkflow } from '../workflow/validate/find.ts';
import {
  actionsOf,
  argumentOf,
  describeAction,
  methodOf,
  optionsOf,
  statementsOf,
  type ScriptAction,
} from './actions.ts';
import { align } from './align.ts';
import { Names, NotScriptable } from './code.ts';
import type { NodeHistory, Recording } from './history.ts';
import { inputEdits, inputsFor } from './inputs.ts';
import { findMarker, locatorFor, locatorSamples, markerLocator, shapeOf } from './locators.ts';
import { isAction, pathThrough, type PageCall, type ScriptPath, type Span } from './page-calls.ts';
import { pathOf, Values } from './values.ts';
import { checkRecordings, type Draft } from './write-script.ts';

export function draftRepair(
  { workflow, bundle }: FoundWorkflow,
  node: BrowserNode,
  history: NodeHistory | undefined,
): Draft {
  const { script } = node;
  const bytes = script && bundle.files.get(script);
  if (!bytes) throw new NotScriptable('The node has no script to repair. Leave out --repair.');
  const { scriptHash } = nodeHashes(bundle, node);
  const recording = history?.recordings.find((each) => each.why === 'fallback' && each.scriptHash === scriptHash);
  if (!recording)
    throw new NotScriptable(
      'Neither the model nor a person has taken over from the current version of this script in a run that completed. There is nothing to learn from.',
    );
  checkRecordings([recording]);

  const source = bytes.toString();
  const { error, to } = recording.step;
  const line = error?.file === script ? (error.line ?? 0) : 0;
  const path = pathThrough(script, source, line, to ? slugOf(nodeOf(workflow, to).name) : undefined);
  const failedAt = path?.calls.findIndex(({ lines: [first, last] }) => first <= line && line <= last) ?? -1;
  const cannotRepair = (): Error => {
    const did = actionsOf(recording).map(describeAction).join('; ') || 'nothing';
    return new NotScriptable(
      `The script failed at ${error?.file}:${error?.line} (${error?.message.split('\n')[0]}), and no repair could be derived from what ${recording.step.byPerson ? 'the person' : 'the model'} did next: ${did}. Fix it by hand.`,
    );
  };
  if (!path || failedAt < 0) throw cannotRepair();

  const values = new Values([recording], `${node.instructions}\n${source}`);
  const repair = new Repair(source, recording, values);
  repair.repairActions(path.calls.slice(0, failedAt), path.calls.slice(failedAt));
  repair.repairWaits(path, path.calls.slice(failedAt));
  if (repair.source === source) throw cannotRepair();
  if (repair.source.split(hiddenText).length > source.split(hiddenText).length)
    throw new NotScriptable(
      'The person typed a password that is not a stored credential, and it was not recorded. Store it, and add that line by hand.',
    );

  repair.addHelpers();
  const inputs = inputsFor(workflow, node, values.used, [recording]);
  if (inputs.length > 0) repair.addArgsParameter(path.parameter);
  const edits = inputEdits(node, inputs);
  return {
    script,
    files: { [script]: repair.source, ...(edits.length > 0 && editNode(bundle, node.key, edits)) },
    runs: [recording.run],
  };
}

const reformatted = /^reformat\w+\(args\.([^,]+),/;

class Repair {
  readonly #source: string;
  readonly #recording: Recording;
  readonly #values: Values;
  readonly #changes: (Span & { text: string })[] = [];
  /** For each call that only waits or reads, this holds the model's actions just before and after it. */
  readonly #between = new Map<PageCall, [ScriptAction | undefined, ScriptAction | undefined]>();

  constructor(source: string, recording: Recording, values: Values) {
    this.#source = source;
    this.#recording = recording;
    this.#values = values;
  }

  get source(): string {
    const lastFirst = this.#changes.toReversed().sort((a, b) => b.start - a.start || b.end - a.end);
    const lineBreak = this.#source.includes('\r\n') ? '\r\n' : '\n';
    return lastFirst.reduce(
      (source, { start, end, text }) => source.slice(0, start) + text.replaceAll('\n', lineBreak) + source.slice(end),
      this.#source,
    );
  }

  repairActions(done: PageCall[], rest: PageCall[]): void {
    const actions = actionsOf(this.#recording);
    // The model may have gone back and repeated actions that the script had already done.
    while (
      actions[0] &&
      done.some((call) => this.#similarity(call, actions[0]) >= 4) &&
      !rest.some((call) => this.#similarity(call, actions[0]) >= 4)
    )
      actions.shift();

    const pairs = align(rest.filter(isAction), actions, (call, action) => this.#similarity(call, action));
    const names = new Names(this.#source.match(/[\w$]+/g) ?? []);
    let place = { call: rest[0], isAfter: false };
    let last: ScriptAction | undefined;
    for (const [call, action] of pairs) {
      if (action && place.call && !call)
        this.#insert(place.call, place.isAfter, statementsOf([action], this.#values, names));
      // A file that the model did not save is still wanted.
      if (call && !action && !call.isOptional && call.method !== 'pdf') this.#remove(call);
      if (call && action && call.method !== 'pdf') {
        if (this.#differsBeyondElement(call, action, call === rest[0])) this.#rewrite(call, action, names);
        else if (call === rest[0] || this.#similarity(call, action) < 4) this.#retarget(call, action, names);
      }
      if (call && action) place = { call, isAfter: true };
      if (action) last = action;
      for (const later of rest.filter(
        (other) =>
          !isAction(other) && other.statement.start > (place.isAfter ? (place.call?.statement.start ?? 0) : -1),
      )) {
        this.#between.set(later, [last, last && actions[actions.indexOf(last) + 1]]);
      }
    }
  }

  /** Updates the waits, conditions and reads whose element was no longer on the page. */
  repairWaits({ locators }: ScriptPath, rest: PageCall[]): void {
    const { seenPages, lastPage, readings: found } = this.#recording;
    const pages = [...seenPages, lastPage];
    const isGone = ([role = '', name]: string[]): boolean =>
      name !== undefined &&
      !pages.some((page) => page.some((marker) => marker[0] === role && marker[1].includes(name)));
    for (const call of rest.filter((each) => !isAction(each) && !each.isOptional)) {
      const [last, next] = this.#between.get(call) ?? [];
      const marker = findMarker([next?.page ?? lastPage], [last?.page ?? []], (text) =>
        this.#values.looksLikeData(text, [this.#recording]),
      );
      const reading = Object.entries(found).find(([leaf]) => pathOf(leaf).at(-1) === call.assignsTo)?.[1];
      const subject = this.#source.slice(call.subject.start, call.subject.end);
      const constant = locators.findLast(({ isExpected, line }) => isExpected && line < call.lines[0]);
      if (reading) this.#replaceSubject(call, locatorFor([{ ...reading, recording: this.#recording }], this.#values));
      else if (call.method !== 'waitFor' || !marker) continue;
      else if (subject.startsWith('page.') && (call === rest[0] || isGone(call.names)))
        this.#replaceSubject(call, markerLocator(marker));
      else if (!subject.startsWith('page.') && constant && (call === rest[0] || isGone(constant.names)))
        this.#changes.push({ start: constant.span.start, end: constant.span.end, text: markerLocator(marker) });
    }
  }

  addHelpers(): void {
    const end = this.#source.length;
    for (const helper of this.#values.helpers) {
      const [declaration = ''] = /function \w+\(/.exec(helper) ?? [];
      if (!this.#source.includes(declaration)) this.#changes.push({ start: end, end, text: `\n${helper}\n` });
    }
  }

  addArgsParameter(parameter: Span | undefined): void {
    const written = parameter ? this.#source.slice(parameter.start, parameter.end) : '';
    if (/\bargs\s*[,}]/.test(written)) return;
    if (!parameter || !/^(page|\{\s*page\s*\})$/.test(written))
      throw new NotScriptable(
        "The repair needs the whole of `args`. Change the script's parameter to ({ page, args }), and run it again.",
      );
    this.#changes.push({ start: parameter.start, end: parameter.end, text: '{ page, args }' });
  }

  /** Scores a match: 0 is a different kind of action, and 4 or more is the same element or URL. */
  #similarity(call: PageCall, action: ScriptAction | undefined): number {
    if (!action || call.method !== methodOf(action)) return 0;
    if (/button: *['"`]right/.test(call.options) !== (action.tool === 'right_click')) return 0;
    const name = action.locator === undefined ? undefined : shapeOf(action.locator).strings.at(-1);
    const argument = this.#argumentOf(action);
    const sameValue =
      argument !== '' &&
      call.argument.includes(
        reformatted.exec(argument)?.[1] ?? argument.replace(/^(String\()?args\.|(\.toFixed\(2)?\)$/g, ''),
      );
    const sameElement =
      name === undefined
        ? sameValue
        : call.names.at(-1) === name ||
          (call.names.length < 2 && shapeOf(action.locator ?? '').strings[0] === call.names[0] && sameValue);
    // A different value in a different element is not the same action.
    if (argument && call.argument && !sameValue && !sameElement) return 0;
    return 1 + 2 * Number(sameValue) + 3 * Number(sameElement);
  }

  #argumentOf(action: ScriptAction): string {
    try {
      return argumentOf([action], new Values([this.#recording], this.#source));
    } catch (error) {
      if (error instanceof NotScriptable) return '';
      throw error;
    }
  }

  /** A new locator is not enough if the point, the place of a drop or a value's format has changed. */
  #differsBeyondElement(call: PageCall, action: ScriptAction, hasFailed: boolean): boolean {
    const argument = this.#argumentOf(action);
    if (action.tool === 'drag') return hasFailed || call.argument !== argument;
    if (action.position ?? /\bposition\b/.test(call.options)) return call.options !== optionsOf(action);
    // The script's own way to format a value is left alone.
    return reformatted.test(argument) && call.argument !== argument && /^(args\.[\w.]+$|reformat)/.test(call.argument);
  }

  #retarget(call: PageCall, action: ScriptAction, names: Names): void {
    if (action.locator === undefined) return this.#rewrite(call, action, names);
    this.#replaceSubject(call, locatorFor(locatorSamples([action]), this.#values));
  }

  #rewrite(call: PageCall, action: ScriptAction, names: Names): void {
    this.#insert(call, false, statementsOf([action], this.#values, names));
    this.#remove(call);
  }

  #replaceSubject({ subject, takesSelector, method }: PageCall, locator: string): void {
    this.#changes.push({ ...subject, text: takesSelector ? `${locator}.${method}(` : locator });
  }

  #insert({ statement }: PageCall, isAfter: boolean, lines: string[]): void {
    const indent = /[ \t]*$/.exec(this.#source.slice(0, statement.start))?.[0] ?? '';
    const at = isAfter ? statement.end : statement.start;
    this.#changes.push({
      start: at,
      end: at,
      text: lines.map((line) => (isAfter ? `\n${indent}${line}` : `${line}\n${indent}`)).join(''),
    });
  }

  #remove({ statement: { start, end } }: PageCall): void {
    this.#changes.push({
      start,
      end: end + (/^[ \t]*\r?\n[ \t]*(?=[^\s}])/.exec(this.#source.slice(end))?.[0].length ?? 0),
      text: '',
    });
  }
}
