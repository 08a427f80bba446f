// Where each step's text comes from in later runs: a column, an input, a credential, or nowhere.
import { hiddenText } from '../../contract/actions.ts';
import type { DraftStep, ValueSource } from '../../contract/recording.ts';
import { own, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { keyPattern, type Credentials } from '../../credentials/credential.ts';
import { headerKey } from '../../tables/columns.ts';
import { asText } from '../../workflow/expressions/templates.ts';
import { isIdentifier, Names, NotScriptable } from '../code.ts';
import type { RecordedAction } from '../history.ts';
import type { TextUse } from '../values.ts';
import { isPasswordStep } from './nodes.ts';
import type { Column } from './row.ts';
import { labelOf, namesIn, subjectOf, typedIn, type Step } from './steps.ts';
import { valuesFor } from './values-for.ts';

export interface SourcedStep extends Step, Pick<DraftStep, 'kind' | 'source' | 'offers' | 'name' | 'problem'> {
  /** Why the person should look at a source that they have not chosen. */
  doubt?: string | undefined;
}

export interface Known {
  columns: Column[];
  /** The inputs that the workflow has already. */
  inputs: JsonObject;
  /** What the profile has already. */
  credentials: Credentials;
  passwords: string[];
  /** An address of this origin is written as a path. */
  baseURL: string | undefined;
}

const fixed: ValueSource = { kind: 'fixed', names: [] };
const reservedInputs = ['item', 'file', 'batch', '__proto__'];

/** A short value, such as 1 or "No", is in other text by chance. */
function isDistinctive({ text }: Column): boolean {
  return text.length > 3 || (/\d/.test(text) && /\p{L}/u.test(text));
}

function itemOf(columns: Column[]): JsonObject {
  return { item: Object.fromEntries(columns.map(({ name, value }) => [name, value])) };
}

export class Sources {
  /** The credentials that saving must store. One with no value is a one-time code. */
  readonly credentials = new Map<string, { value: string | undefined; origin: string; field: string }>();
  /** The inputs that the steps use, with the field that each goes into. */
  readonly inputs = new Map<string, string>();
  readonly usedColumns = new Set<string>();
  readonly #known: Known;

  constructor(known: Known) {
    this.#known = known;
  }

  /** Returns the step with an action from which the script writer gets the right code. */
  resolve(given: Step, chosen: ValueSource | undefined, hasRow: boolean): SourcedStep {
    const step = this.#withPath(given);
    const { action, pointed } = step;
    const plain = { ...step, source: null, offers: [], name: '', problem: null };
    if (!action) return { ...plain, kind: pointed?.purpose ?? 'wait' };
    const name = new Names(reservedInputs).take(action.locator ? subjectOf(action).toLowerCase() : '', 'value');
    const [text, columns] = [typedIn(step)[0], hasRow ? this.#known.columns : []];
    const isStored = Object.keys(this.#known.credentials).some((key) => text === `##${key}##`);
    if (isStored)
      return { ...plain, kind: 'action', action: { ...action, chosen: { typed: {}, name: {}, tokens: text } } };
    if (isPasswordStep(step) || this.#known.passwords.includes(text ?? ''))
      return { ...plain, kind: 'password', ...this.#asCredential(step, action, chosen?.names[0]) };

    const { offers, likely, doubt } = this.#offersFor(step, action, columns);
    const isKnown = chosen?.kind !== 'columns' || chosen.names.every((one) => columns.some(({ name }) => name === one));
    const source = (isKnown ? chosen : undefined) ?? likely;
    const kind = text === undefined ? 'action' : 'typing';
    const offered = { ...plain, kind, name, offers, doubt: chosen ? undefined : doubt } as const;
    if (source.kind === 'credential' && action.tool === 'fill')
      return { ...offered, ...this.#asCredential(step, action, source.names[0] ?? name) };
    const [typed, problem] = [this.#dataFor(step, source, columns), this.#problemWith(step, source)];
    const isUsed = source.kind === 'fixed' || matchOf(step, action, typed) !== undefined;
    // A field in a row of a table is often named after that row.
    const naming = columns.filter((column) => isDistinctive(column) && /\d/.test(column.text));
    const chosenData = text === undefined ? { typed: {}, name: typed } : { typed, name: itemOf(naming) };
    for (const column of naming)
      if (text !== undefined && namesIn(action).some((each) => each.includes(column.text)))
        this.usedColumns.add(column.name);
    const value = asText(
      columns.find((column) => column.name === source.names[0])?.value ?? own(typed, source.names[0] ?? '') ?? '',
    );
    return {
      ...offered,
      problem,
      source: text === undefined && offers.length === 0 ? null : source,
      action: { ...(isUsed ? action : withText(action, value)), chosen: chosenData },
    };
  }

  #withPath(step: Step): Step {
    const { action } = step;
    const { baseURL } = this.#known;
    if (action?.tool !== 'navigate' || !baseURL || !action.url.startsWith(`${baseURL}/`)) return step;
    const path = action.url.slice(baseURL.length);
    return /^\/[/\\]/.test(path) ? step : { ...step, action: { ...action, url: path } };
  }

  #offersFor(
    step: Step,
    action: RecordedAction,
    columns: Column[],
  ): { offers: ValueSource[]; likely: ValueSource; doubt?: string } {
    const matches = Map.groupBy(columns, (column) => matchOf(step, action, itemOf([column])));
    const label = headerKey(subjectOf(action));
    const rank = ({ name, header }: Column): number =>
      2 * Number(label.includes(headerKey(header))) + Number(!this.usedColumns.has(name));
    const whole = (matches.get('whole') ?? []).toSorted((a, b) => rank(b) - rank(a));
    const isClick = typedIn(step).length === 0;
    const inside = matches.get('part') ?? [];
    const sure = inside.filter((column) => isDistinctive(column) && (!isClick || /\d/.test(column.text)));
    const inputs = Object.entries(this.#known.inputs)
      .filter(([name, value]) => value !== '' && matchOf(step, action, { [name]: value }) === 'whole')
      .map(([name]): ValueSource => ({ kind: 'input', names: [name] }));
    const of = (some: Column[]): ValueSource => ({ kind: 'columns', names: some.map(({ name }) => name) });
    const groups =
      whole.length > 0 ? whole.map((column) => [column]) : [sure, inside, ...inside.map((column) => [column])];
    const distinct = new Map(
      groups.filter(({ length }) => length > 0).map((some) => [String(of(some).names), of(some)]),
    );
    const offers = [...distinct.values(), ...inputs];
    const likely = (whole.length > 0 || sure.length > 0 ? offers[0] : inputs[0]) ?? fixed;
    const unsure =
      whole.length > 1 ? whole : whole.length === 0 ? inside.filter((column) => !sure.includes(column)) : [];
    const headers = unsure.map(({ header }) => `"${header}"`).join(' or ');
    return {
      offers,
      likely,
      ...(headers && { doubt: `${labelOf(step)} may stand for the column ${headers}. Check its choice.` }),
    };
  }

  #dataFor(step: Step, { kind, names }: ValueSource, columns: Column[]): JsonObject {
    const [name = ''] = names;
    if (kind === 'input') {
      if (!this.inputs.has(name) && step.action)
        this.inputs.set(name, step.action.locator ? subjectOf(step.action) : '');
      return { [name]: own(this.#known.inputs, name) ?? typedIn(step)[0] ?? '' };
    }
    if (kind !== 'columns') return {};
    for (const each of names) this.usedColumns.add(each);
    return itemOf(columns.filter((column) => names.includes(column.name)));
  }

  #problemWith(step: Step, { kind, names: [name = ''] }: ValueSource): string | null {
    if (kind === 'input' && (!isIdentifier(name) || reservedInputs.includes(name)))
      return `"${name}" cannot be an input's name. Use another word of letters, digits and "_".`;
    const text = typedIn(step).join();
    if (text.includes(hiddenText) || this.#known.passwords.some((one) => one.length > 5 && text.includes(one)))
      return 'This text has a password in it, which must not go into a file. Undo the step.';
    if (kind === 'fixed' && Buffer.byteLength(text) > limits.logLineBytes - 100)
      return 'This text is too long to record. Make it an input or a column.';
    return null;
  }

  #asCredential(
    step: Step,
    action: RecordedAction,
    wanted: string | undefined,
  ): Pick<SourcedStep, 'action' | 'source' | 'problem'> {
    const { password, isNewest } = step;
    const [text = ''] = typedIn(step);
    const value = password?.isCode ? undefined : (password?.value ?? text);
    const origin = password?.origin ?? URL.parse(step.url)?.origin ?? '';
    const field = `${origin} ${action.locator}`;
    const isFree = (key: string): boolean => {
      const [stored, added] = [this.#known.credentials[key], this.credentials.get(key)];
      // A password that was typed again in the same field corrects the first.
      if (added) return added.field === field || (added.value === value && added.origin === origin);
      const mayGoThere = !stored?.origins?.length || stored.origins.includes(origin);
      return !stored || value === undefined || (stored.value === value && mayGoThere);
    };
    const base = wanted?.toUpperCase() ?? (password?.isCode ? 'CODE' : 'PASSWORD');
    let key = base;
    for (let copy = 2; !isFree(key); copy++) key = `${base}_${copy}`;
    const problem = !new RegExp(`^${keyPattern}$`).test(key)
      ? `"${base}" cannot be a credential's name. Use a letter, then letters, digits or "_".`
      : (value === hiddenText && !isNewest) || value === '' || !origin.startsWith('http')
        ? 'This cannot be stored as a credential. Undo the step, and type it again.'
        : null;
    if (!problem && value !== hiddenText) this.credentials.set(key, { value, origin, field });
    const tokens = `##${key}##`;
    return {
      problem,
      source: { kind: 'credential', names: [key] },
      action: { ...withText(action, tokens), chosen: { typed: {}, name: {}, tokens } },
    };
  }
}

/** Whether the step's text, or else its element's name, is one of these values or has one in it. */
function matchOf(step: Step, action: RecordedAction, data: JsonObject): 'whole' | 'part' | undefined {
  const typed = typedIn(step);
  const use: TextUse = typed.length === 0 ? 'name' : action.tool === 'navigate' ? 'address' : 'typed';
  const { values, recording } = valuesFor({ typed: data, name: data });
  try {
    const fits = (typed.length > 0 ? typed : namesIn(action))
      .map((text) => values.fit([{ text, recording }], use, subjectOf(action)) ?? [])
      .filter((parts) => parts.some((part) => typeof part !== 'string'));
    return fits.length === 0 ? undefined : fits.some(({ length }) => length === 1) ? 'whole' : 'part';
  } catch (error) {
    // It is a date, in a format that this row leaves open. Writing the script says so.
    if (error instanceof NotScriptable) return 'whole';
    throw error;
  }
}

function withText(action: RecordedAction, text: string): RecordedAction {
  if (action.tool === 'select') return { ...action, values: [text] };
  if (action.tool === 'navigate') return { ...action, url: text };
  if (action.tool === 'upload') return { ...action, paths: [`uploads/${text}`] };
  return action.tool === 'fill' || action.tool === 'answer_dialog' ? { ...action, text } : action;
}
