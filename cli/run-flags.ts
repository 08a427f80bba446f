import type { EvidenceLevel } from '../shared/contract/evidence.ts';
import { InputError } from '../shared/core/errors.ts';
import type { JsonObject } from '../shared/core/json.ts';
import { suggest } from '../shared/core/text.ts';
import { describeInput, InvalidInputsError } from '../shared/runs/lifecycle/inputs.ts';
import type { StartRequest } from '../shared/runs/lifecycle/start.ts';
import type { Workflow } from '../shared/workflow/model/graph.ts';
import type { SourceDocument } from '../shared/workflow/parse/document.ts';
import { formatProblem } from '../shared/workflow/parse/problems.ts';
import { propertiesOf, readJson } from '../shared/workflow/schemas/coerce.ts';
import type { Mismatch } from '../shared/workflow/schemas/user-schema.ts';
import { localUser } from './audit.ts';
import type { RuntimeFlags } from './open-runtime.ts';
import { readDocument } from './read-document.ts';
import { warn } from './terminal.ts';

export interface ExecFlags extends RuntimeFlags {
  allowHost?: string[];
  headed?: boolean;
  debug?: boolean;
  trace?: boolean;
  moveBrowser?: boolean;
  out?: string;
}

export interface RunFlags extends ExecFlags {
  input?: string[];
  inputs?: string[];
  upload?: string[];
  cookie?: string[];
  setting?: string[];
  sessionId?: string;
  profile?: string;
  message?: string;
  entry?: string;
  evidence?: EvidenceLevel;
  rehearse?: boolean;
  userId?: string;
  userEmail?: string;
  saveTest?: string;
}

export interface AnswerFlags extends ExecFlags {
  question?: string;
}

export interface ResumeFlags extends ExecFlags {
  from?: string;
  latest?: boolean;
}

/** Calls `start` with the request that the flags describe. An error about an input names its file or flag. */
export async function startFromFlags<T>(
  workflow: Workflow,
  flags: RunFlags,
  start: (request: StartRequest) => Promise<T>,
): Promise<T> {
  const inputs = new CommandLineInputs(workflow.inputs, flags.inputs ?? [], flags.input ?? []);
  for (const warning of inputs.warnings) warn(warning);
  const { profile, message, entry, evidence, sessionId, userId, userEmail, upload: uploads = [] } = flags;
  const cookies = readPairs('--cookie', flags.cookie ?? []);
  try {
    return await start({
      inputs: inputs.values,
      profile,
      message,
      entry,
      evidence,
      sessionId,
      settings: flags.setting && readSettings(flags.setting),
      rehearse: flags.rehearse,
      userId,
      userEmail,
      uploads,
      cookies,
      startedBy: localUser(),
    });
  } catch (error) {
    throw error instanceof InvalidInputsError ? inputs.explain(error.mismatches) : error;
  }
}

class CommandLineInputs {
  readonly values: JsonObject;
  readonly #schema: JsonObject | undefined;
  readonly #files: SourceDocument[];
  readonly #flags: Record<string, string>;

  /** A later file overrides an earlier one, and an --input flag overrides every file. */
  constructor(schema: JsonObject | undefined, files: string[], flags: string[]) {
    this.#schema = schema;
    this.#files = files.map((file) => readDocument('inputs', file, schema));
    this.#flags = readPairs('--input', flags);
    const fromFiles = this.#files.flatMap(({ value }) => Object.entries(value as JsonObject));
    this.values = { ...Object.fromEntries(fromFiles), ...this.#flags };
  }

  get warnings(): string[] {
    const declared = Object.keys(propertiesOf(this.#schema));
    if (declared.length === 0 || this.#schema?.additionalProperties !== undefined) return [];
    const undeclared = Object.keys(this.values).filter((name) => !declared.includes(name));
    return undeclared
      .slice(0, 20)
      .map((name) => `warning: The workflow declares no input "${name}". ${suggest(name, declared)}`);
  }

  /** Returns an error that says where each invalid value came from, or how to supply it. */
  explain(found: Mismatch[]): InputError {
    const lines = found.map((mismatch) => {
      const name = String(mismatch.path[0] ?? 'NAME');
      const file = Object.hasOwn(this.#flags, name)
        ? undefined
        : this.#files.findLast(({ value }) => Object.hasOwn(value as object, name));
      if (!file) return `${describeInput(mismatch)} Check --input ${name}=VALUE, or give it in a file with --inputs.`;
      return formatProblem({ ...file.positionOf(mismatch.path), severity: 'error', message: describeInput(mismatch) });
    });
    return new InputError(lines.join('\n'));
  }
}

/** Splits each `k=v` at its first `=`. */
/** A value that is JSON, such as `true`, has that type. Any other is text. */
function readSettings(pairs: string[]): JsonObject {
  const entries = Object.entries(readPairs('--setting', pairs)).map(([name, text]) => {
    const value = readJson(text);
    return [name, value === undefined ? text : value] as const;
  });
  return Object.fromEntries(entries);
}

function readPairs(flag: string, pairs: string[]): Record<string, string> {
  const entries = pairs.map((pair) => {
    const at = pair.indexOf('=');
    if (at < 1) throw new InputError(`${flag} takes NAME=VALUE, but "${pair}" has no name before an "=".`);
    return [pair.slice(0, at), pair.slice(at + 1)] as const;
  });
  return Object.fromEntries(entries);
}
