// Repairs a script from what the model did when it took over. Code that still works is left as it is.
import { editNode } from '../workflow/edit/edit.ts';
import { nodeHashes } from '../workflow/edit/node-hashes.ts';
import { nodeOf, type BrowserNode } from '../workflow/model/graph.ts';
import { slugOf } from '../workflow/model/slug.ts';
import type { FoundWorkflow } from '../workflow/validate/find.ts';
import { align } from './align.ts';
import { Names, NotScriptable } from './code.ts';
import type { NodeHistory, Recording } from './history.ts';
import { inputEdits, inputsFor } from './inputs.ts';
import { locatorFor, markLocator, markOf, shapeOf } from './locators.ts';
import { argumentOf, describeMove, locatorSamples, methodOf, movesOf, statementsOf, type Move } from './moves.ts';
import { isAnAction, pathThrough, type ScriptPath, type ScriptStep, type Span } from './script-steps.ts';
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
      'The model has not taken over from the current version of this script in a run that completed. There is nothing to learn from.',
    );
  checkRecordings([recording]);

  const source = bytes.toString();
  const { error, to } = recording.step;
  const line = error?.file === script ? (error.line ?? 0) : 0;
  const path = pathThrough(script, source, line, to ? slugOf(nodeOf(workflow, to).name) : undefined);
  const failedAt = path?.steps.findIndex(({ lines: [first, last] }) => first <= line && line <= last) ?? -1;
  const byHand = (): Error => {
    const did = movesOf(recording).map(describeMove).join('; ') || 'nothing';
    return new NotScriptable(
      `The script failed at ${error?.file}:${error?.line} (${error?.message.split('\n')[0]}), and no repair could be derived from what the model did next: ${did}. Fix it by hand.`,
    );
  };
  if (!path || failedAt < 0) throw byHand();

  const values = new Values([recording], `${node.instructions}\n${source}`);
  const repair = new Repair(source, recording, values);
  repair.mendActions(path.steps.slice(0, failedAt), path.steps.slice(failedAt));
  repair.mendSigns(path, path.steps.slice(failedAt));
  if (repair.source === source) throw byHand();

  const inputs = inputsFor(workflow, node, values.used, [recording]);
  if (inputs.length > 0) repair.takeArgs(path.parameter);
  const edits = inputEdits(node, inputs);
  return {
    script,
    files: { [script]: repair.source, ...(edits.length > 0 && editNode(bundle, node.key, edits)) },
    runs: [recording.run],
  };
}

class Repair {
  readonly #source: string;
  readonly #recording: Recording;
  readonly #values: Values;
  readonly #changes: (Span & { text: string })[] = [];
  /** For each call that only waits or reads, this holds the model's actions just before and after it. */
  readonly #between = new Map<ScriptStep, [Move | undefined, Move | undefined]>();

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

  mendActions(done: ScriptStep[], rest: ScriptStep[]): void {
    const moves = movesOf(this.#recording);
    // The model may have gone back and repeated actions that the script had already done.
    while (
      moves[0] &&
      done.some((step) => this.#likeness(step, moves[0]) >= 4) &&
      !rest.some((step) => this.#likeness(step, moves[0]) >= 4)
    )
      moves.shift();

    const pairs = align(rest.filter(isAnAction), moves, (step, move) => this.#likeness(step, move));
    const names = new Names(this.#source.match(/[\w$]+/g) ?? []);
    let place = { step: rest[0], isAfter: false };
    let last: Move | undefined;
    for (const [step, move] of pairs) {
      if (move && place.step && !step)
        this.#insert(place.step, place.isAfter, statementsOf([move], this.#values, names));
      if (step && !move && !step.isOptional) this.#remove(step);
      if (step && move && (step === rest[0] || this.#likeness(step, move) < 4)) this.#retarget(step, move);
      if (step && move) place = { step, isAfter: true };
      if (move) last = move;
      for (const later of rest.filter(
        (other) =>
          !isAnAction(other) && other.statement.start > (place.isAfter ? (place.step?.statement.start ?? 0) : -1),
      )) {
        this.#between.set(later, [last, last && moves[moves.indexOf(last) + 1]]);
      }
    }
  }

  /** Updates the waits, conditions and reads whose element was no longer on the page. */
  mendSigns({ signs }: ScriptPath, rest: ScriptStep[]): void {
    const { seenPages, lastPage, readings: found } = this.#recording;
    const pages = [...seenPages, lastPage];
    const isGone = ([role = '', name]: string[]): boolean =>
      name !== undefined && !pages.some((page) => page.some((mark) => mark[0] === role && mark[1].includes(name)));
    for (const step of rest.filter((each) => !isAnAction(each) && !each.isOptional)) {
      const [last, next] = this.#between.get(step) ?? [];
      const mark = markOf([next?.page ?? lastPage], [last?.page ?? []], (text) =>
        this.#values.looksLikeData(text, [this.#recording]),
      );
      const reading = Object.entries(found).find(([leaf]) => pathOf(leaf).at(-1) === step.assignsTo)?.[1];
      const subject = this.#source.slice(step.subject.start, step.subject.end);
      const sign = signs.findLast(({ isExpected, line }) => isExpected && line < step.lines[0]);
      if (reading) this.#replaceSubject(step, locatorFor([{ ...reading, recording: this.#recording }], this.#values));
      else if (step.method !== 'waitFor' || !mark) continue;
      else if (subject.startsWith('page.') && (step === rest[0] || isGone(step.names)))
        this.#replaceSubject(step, markLocator(mark));
      else if (!subject.startsWith('page.') && sign && (step === rest[0] || isGone(sign.names)))
        this.#changes.push({ start: sign.span.start, end: sign.span.end, text: markLocator(mark) });
    }
  }

  takeArgs(parameter: Span | undefined): void {
    const written = parameter ? this.#source.slice(parameter.start, parameter.end) : '';
    if (/\bargs\s*[,}]/.test(written)) return;
    if (!parameter || !/^(page|\{\s*page\s*\})$/.test(written))
      throw new NotScriptable(
        "The repair needs the whole of `args`. Change the script's parameter to ({ page, args }), and run it again.",
      );
    this.#changes.push({ start: parameter.start, end: parameter.end, text: '{ page, args }' });
  }

  /** Scores a match: 0 is a different kind of action, and 4 or more is the same element or URL. */
  #likeness(step: ScriptStep, move: Move | undefined): number {
    if (!move || step.method !== methodOf(move)) return 0;
    const name = move.locator === undefined ? undefined : shapeOf(move.locator).strings.at(-1);
    const argument = this.#argumentOf(move);
    const hasTheValue =
      argument !== '' && step.argument.includes(argument.replace(/^(String\()?args\.|(\.toFixed\(2)?\)$/g, ''));
    const isTheElement =
      name === undefined
        ? hasTheValue
        : step.names.at(-1) === name ||
          (step.names.length < 2 && shapeOf(move.locator ?? '').strings[0] === step.names[0] && hasTheValue);
    // A different value in a different element is not the same action.
    if (argument && step.argument && !hasTheValue && !isTheElement) return 0;
    return 1 + 2 * Number(hasTheValue) + 3 * Number(isTheElement);
  }

  #argumentOf(move: Move): string {
    try {
      return argumentOf([move], new Values([this.#recording], this.#source));
    } catch (error) {
      if (error instanceof NotScriptable) return '';
      throw error;
    }
  }

  #retarget(step: ScriptStep, move: Move): void {
    if (move.locator !== undefined) return this.#replaceSubject(step, locatorFor(locatorSamples([move]), this.#values));
    this.#insert(step, false, statementsOf([move], this.#values, new Names()));
    this.#remove(step);
  }

  #replaceSubject({ subject, takesASelector, method }: ScriptStep, locator: string): void {
    this.#changes.push({ ...subject, text: takesASelector ? `${locator}.${method}(` : locator });
  }

  #insert({ statement }: ScriptStep, isAfter: boolean, lines: string[]): void {
    const indent = /[ \t]*$/.exec(this.#source.slice(0, statement.start))?.[0] ?? '';
    const at = isAfter ? statement.end : statement.start;
    this.#changes.push({
      start: at,
      end: at,
      text: lines.map((line) => (isAfter ? `\n${indent}${line}` : `${line}\n${indent}`)).join(''),
    });
  }

  #remove({ statement: { start, end } }: ScriptStep): void {
    this.#changes.push({
      start,
      end: end + (/^[ \t]*\r?\n[ \t]*(?=[^\s}])/.exec(this.#source.slice(end))?.[0].length ?? 0),
      text: '',
    });
  }
}
