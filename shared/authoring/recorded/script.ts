// Writes one node's script from its steps.
import type { Marker } from '../../agent/snapshot.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import { actionsOf, fillsField, statementsOf, type ScriptAction } from '../actions.ts';
import { waitAfter } from '../body.ts';
import { indented, Names, NotScriptable, objectOf } from '../code.ts';
import type { ChosenData, RecordedAction } from '../history.ts';
import { findMarker, locatorFor, locatorSamples, markerLocator } from '../locators.ts';
import { Values } from '../values.ts';
import { signInEndOf, type RecordedNode } from './nodes.ts';
import { readStatementsOf, waitLocatorOf } from './pointed.ts';
import type { SourcedStep } from './sources.ts';
import { hasSent } from './steps.ts';
import { recordingWith, valuesFor } from './values-for.ts';

export interface SourcedNode extends RecordedNode {
  steps: SourcedStep[];
  /** The step that opens the page on which the node begins, if it must not count on being there. */
  opening?: SourcedStep | undefined;
  /** Earlier rows have opened tabs, which would be taken for this row's. */
  closesTabs?: boolean;
}

const signOut = /\b(sign|log) ?(out|off)\b|abmelden|déconnexion|cerrar sesión/i;

export class NodeScript {
  readonly lines: string[];
  /** The names in `args` that it uses, and the functions that it calls. */
  readonly used = new Set<string>();
  readonly helpers = new Set<string>();
  /** Why a step could not be written, by its id. */
  readonly problems = new Map<number, string>();
  readonly #names: Names;
  readonly #data: string[];
  readonly #pageValues: Values;

  /** `data` has the texts that will differ in another run. */
  constructor({ steps, role, opening, closesTabs }: SourcedNode, data: string[]) {
    const reads = steps.filter(({ kind }) => kind === 'read').map(({ name }) => name);
    this.#names = new Names(reads);
    this.#data = data;
    this.#pageValues = new Values([recordingWith({ data })], '');
    const all = opening ? [opening, ...steps] : steps;
    const tab = opening ? 1 : (steps[0]?.tab ?? 1);
    const lines = [
      ...(closesTabs ? ['for (const tab of page.context().pages()) if (tab !== page) await tab.close();'] : []),
      ...(tab > 1 ? [`page = page.context().pages()[${tab - 1}];`] : []),
      ...((role === 'setup' ? this.#signIn(all) : undefined) ?? this.#write(all)),
      ...(reads.length > 0 ? [`return ${objectOf(reads.map((name) => [name, name]))};`] : []),
    ];
    this.lines = lines[0] === '' ? lines.slice(1) : lines;
  }

  /** A setup runs again after a failure, in a browser that may still be signed in. */
  #signIn(steps: SourcedStep[]): string[] | undefined {
    const end = steps.findIndex(({ id }) => id === signInEndOf(steps)?.id) + 1;
    const start = steps.findIndex(({ action }) => action?.locator !== undefined);
    const [first, last] = [steps[start], steps[end - 1]];
    if (!first?.action || !last || start >= end) return undefined;
    const [signing, rest] = [steps.slice(start, end), steps.slice(end)];
    const pages = signing.map(({ action }) => action?.page ?? []);
    const page = last.after;
    const isData = (text: string): boolean =>
      this.#pageValues.looksLikeData(text, [recordingWith({ data: this.#data })]);
    // A site that knows the browser may open another page, and the way to sign out is on all of them.
    const marker =
      findMarker([page.filter(([, name]) => signOut.test(name))], pages, isData) ?? findMarker([page], pages, isData);
    const { id, pointed } = (rest[0]?.kind === 'wait' ? rest.shift() : undefined) ?? last;
    const [sign] = pointed
      ? this.#attempt(id, () => [waitLocatorOf(pointed, this.#data)])
      : [marker && markerLocator(marker)];

    const [form, signedIn] = [this.#names.take('sign in form', ''), this.#names.take('signed in', '')];
    const { values, recording } = valuesFor({ typed: {}, name: {} });
    const [formCode] = this.#attempt(first.id, () => [
      locatorFor(locatorSamples([{ ...first.action, recording }]), values),
    ]);
    return [
      ...this.#write(steps.slice(0, start), false),
      `const ${form} = ${formCode};`,
      ...(sign ? [`const ${signedIn} = ${sign};`, `await ${form}.or(${signedIn}).first().waitFor();`] : []),
      '',
      '// The browser may still be signed in.',
      `if (await ${form}.isVisible()) {`,
      ...indented(this.#write(signing, false)),
      '}',
      sign ? `await ${signedIn}.first().waitFor();` : `await ${form}.waitFor({ state: 'hidden' });`,
      ...this.#write(rest),
    ];
  }

  #write(steps: SourcedStep[], waitsAtEnd = true): string[] {
    const lines: string[] = [];
    for (let at = 0; at < steps.length;) {
      const length = steps.slice(at).findIndex(({ pointed }) => pointed);
      const acts = steps.slice(at, length < 0 ? undefined : at + length);
      const next = steps[at + acts.length];
      at += acts.length + 1;
      const isAwaited = next ? next.kind === 'wait' : !waitsAtEnd;
      lines.push(...this.#writeActions(acts, isAwaited ? undefined : acts.at(-1)?.after));
      const pointed = next?.pointed;
      if (!next || !pointed) break;
      const write = (): string[] =>
        next.kind === 'read'
          ? readStatementsOf(pointed, next.name, this.#data)
          : [`await ${waitLocatorOf(pointed, this.#data)}.first().waitFor();`];
      lines.push(...this.#attempt(next.id, write));
    }
    return lines;
  }

  /** With `endsOn`, the statements end by waiting for that page. */
  #writeActions(steps: SourcedStep[], endsOn: Marker[] | undefined): string[] {
    const given = steps.flatMap(({ action, id }) => (action ? [{ ...action, id }] : []));
    const actions = actionsOf(recordingWith({ data: this.#data }, given)) as (ScriptAction & { id: number })[];
    return actions.flatMap((action, at) =>
      this.#attempt(action.id, () => {
        const [last, next] = [actions[at - 1], actions[at + 1]];
        const page = next?.page ?? (fillsField(action) || action.tool === 'navigate' ? undefined : endsOn);
        const wait = page ? waitAfter(action, next, page, this.#pageValues) : [];
        const awaitsResponse = !next && !!endsOn && wait.length === 0 && action.sent.length > 0;
        const isOnNewPage = last && !fillsField(last) && last.tool !== 'navigate' && last.page !== action.page;
        const { values } = valuesFor(chosenFor(action));
        const statements = statementsOf([action], values, this.#names, awaitsResponse);
        for (const name of values.used) this.used.add(name);
        for (const helper of values.helpers) this.helpers.add(helper);
        return [...(isOnNewPage ? [''] : []), ...statements, ...wait];
      }),
    );
  }

  #attempt(step: number, write: () => string[]): string[] {
    try {
      return write();
    } catch (error) {
      if (!(error instanceof NotScriptable)) throw error;
      this.problems.set(step, error.message);
      return [];
    }
  }
}

/** A script answers a dialog in the statement of the action that opens it. */
function chosenFor(action: ScriptAction): ChosenData {
  const all = [action, ...action.dialogs].map(({ chosen }: RecordedAction) => chosen?.typed ?? {});
  const item = Object.assign({}, ...all.map((data) => data.item).filter(isObject)) as JsonObject;
  return { name: {}, ...action.chosen, typed: Object.assign({}, ...all, { item }) as JsonObject };
}

/** Whether a later step waits for something that the site has shown only since the node's last submit. */
export function isConfirmed({ steps }: RecordedNode, all: SourcedStep[]): boolean {
  const submit = steps.findLast(hasSent) ?? steps.findLast(({ action }) => action);
  return all.some(({ id, kind, pointed }) => id > (submit?.id ?? -1) && kind === 'wait' && pointed?.isNew);
}
