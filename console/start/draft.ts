// What the start form holds, and the request that it stands for.
import type { Json, JsonObject, RunInputs, StartOptions, Workflow } from '../../shared/client/index.ts';
import { messageOf } from '../connection.ts';
import { isObject, textOf } from '../format.ts';
import { isRequired, parseJson, propertiesOf, textFor, valueOf } from '../inputs/values.ts';

/** A file on this computer, or the id of an upload that an earlier run has. */
export type ChosenFile = { name: string; source: File | string };

export interface Draft {
  inputs: Map<string, string>;
  /** The inputs that the workflow's schema does not name, as JSON. Undefined while they have no field. */
  json: string | undefined;
  options: { profile?: string; message?: string; entry?: string; sessionId?: string };
  /** These override a Keen project's settings, as JSON. */
  settings?: string;
  files: ChosenFile[];
  rehearse?: boolean;
  /** An earlier run's inputs. One that is left as it was is sent as it was, with its type. */
  earlier: Map<string, Json>;
  /** It changes once a run has started, so that starting again after a lost response returns the same run. */
  attempt: string;
  /** The ids of what has been uploaded, by the name and the hash of each file. */
  uploaded: Map<string, string>;
}

export function newDraft({ inputs: schema, profile: usual }: Workflow, earlier?: RunInputs): Draft {
  const properties = new Map(propertiesOf(schema));
  const given = Object.entries(earlier?.inputs ?? {});
  const others = given.filter(([key]) => !properties.has(key));
  const { profile = null, message = null, uploads = [], isRehearsal } = earlier ?? {};
  return {
    inputs: new Map(given.map(([key, value]) => [key, textFor(properties.get(key) ?? {}, value)])),
    json: others.length > 0 ? textOf(Object.fromEntries(others)) : properties.size === 0 ? '' : undefined,
    options: { profile: profile === usual ? undefined : (profile ?? undefined), message: message ?? undefined },
    files: uploads.map(({ id, name }) => ({ name, source: id })),
    rehearse: isRehearsal,
    earlier: new Map(given),
    attempt: crypto.randomUUID(),
    uploaded: new Map(),
  };
}

/** The request, but for its uploads. */
export function requestOf({ inputs: schema }: Workflow, draft: Draft): StartOptions {
  const typed = propertiesOf(schema).flatMap(([key, property]) => {
    const [text = '', earlier] = [draft.inputs.get(key), draft.earlier.get(key)];
    if (earlier !== undefined && text === textFor(property, earlier)) return [[key, earlier] as const];
    return text ? [[key, valueOf(property, text)] as const] : [];
  });
  return {
    ...draft.options,
    inputs: { ...objectIn('inputs', draft.json), ...Object.fromEntries(typed) },
    settings: objectIn('settings', draft.settings),
    rehearse: draft.rehearse,
  };
}

/** For each input that names an upload, the name that the run would get, and whether the form has such a file. */
export function namedUploads(
  { inputs: schema, uploadInputs = [] }: Workflow,
  { inputs, files }: Draft,
): { input: string; prefix: string; name: string; isMissing: boolean; isNeeded: boolean }[] {
  const properties = new Map(propertiesOf(schema));
  return uploadInputs.map(({ input, prefix }) => {
    const value = inputs.get(input) || textOf(properties.get(input)?.default);
    const name = value.startsWith(prefix) ? value.slice(prefix.length) : value;
    const isMissing = !files.some((file) => file.name === name);
    return { input, prefix, name, isMissing, isNeeded: name !== '' || isRequired(schema, input) };
  });
}

function objectIn(what: string, json = ''): JsonObject | undefined {
  if (!json.trim()) return undefined;
  let value: Json;
  try {
    value = parseJson(json);
  } catch (cause) {
    throw new Error(`The ${what} are not JSON: ${messageOf(cause)}`, { cause });
  }
  if (isObject(value)) return value;
  throw new Error(`The ${what} must be a JSON object, such as {"name": "value"}.`);
}
