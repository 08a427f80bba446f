import { waitMsOf } from '../../core/duration.ts';
import { formatsOf, type Fields, type Role, type ValuesOf } from '../../contract/nodes/field.ts';
import { tableEncoding } from '../../contract/table.ts';
import { asError } from '../../core/errors.ts';
import type { Json, JsonObject } from '../../core/json.ts';
import { suggest } from '../../core/text.ts';
import { flowScriptPath, scriptOutsideMessage } from '../bundle/flow-modules.ts';
import { parseCondition } from '../expressions/condition.ts';
import { namesItem, placeholdersIn, unknownPlaceholders } from '../expressions/templates.ts';
import type { Path, Reporter } from './document.ts';
import { readMap, readSchema, readValue } from './values.ts';

/** Reads declared fields, applies their defaults, and checks each field as its role requires. */
export class FieldReader {
  readonly document: Reporter;
  readonly #nodeKeys: Set<string>;
  readonly #hasBatch: boolean;

  constructor(document: Reporter, nodeKeys: string[], hasBatch: boolean) {
    this.#hasBatch = hasBatch;
    this.document = document;
    this.#nodeKeys = new Set(nodeKeys);
  }

  /** A required field that is missing or invalid is reported as an error, and is undefined in spite of its type. */
  read<Declared extends Fields>(path: Path, written: Json, fields: Declared, owner = ''): ValuesOf<Declared> {
    const values = readMap(this.document, path, written, formatsOf(fields));
    const entries = Object.entries(fields).map(([name, { writtenAs = name, edge, role, defaultFor }]) => {
      const value = values[writtenAs] as Json | undefined;
      if (value === undefined) return [name, defaultFor?.(owner)];
      if (edge) this.checkTargets([...path, writtenAs], value as string | string[]);
      return [name, role ? this.#readRole([...path, writtenAs], role, value) : value];
    });
    return Object.fromEntries(entries) as ValuesOf<Declared>;
  }

  hasNode(key: string): boolean {
    return this.#nodeKeys.has(key);
  }

  checkTargets(path: Path, keys: string | string[] = []): void {
    [keys].flat().forEach((key, index) => {
      if (this.#nodeKeys.has(key)) return;
      this.document.report([...path, index], `There is no node "${key}". ${suggest(key, this.#nodeKeys)}`);
    });
  }

  checkTemplate(path: Path, template: Json = null): void {
    for (const unknown of unknownPlaceholders(template)) {
      const message = `${unknown} is not a placeholder, so it is not expanded. Start its path with variables., dictionary. or session.`;
      this.document.report(path, message, 'warning');
    }
    const [item] = this.#hasBatch ? [] : placeholdersIn(template).filter(namesItem);
    if (item === undefined) return;
    const message = `\${${item}} is not expanded, because this workflow has no batch. Write \${variables.${item}}.`;
    this.document.report(path, message, 'warning');
  }

  /** Reports what `parse` throws as an error at `path`. */
  checkWith<T>(path: Path, value: T | undefined, parse: (value: T) => unknown): void {
    try {
      if (value !== undefined) parse(value);
    } catch (error) {
      this.document.report(path, asError(error).message);
    }
  }

  #readRole(path: Path, role: Role, value: Json): Json | undefined {
    // A value with placeholders is only known, and so only checked, during a run.
    const isConstant = (): boolean => placeholdersIn(value).length === 0;
    switch (role) {
      case 'template':
        this.checkTemplate(path, value);
        return value;
      case 'condition':
        this.checkWith(path, value as string, parseCondition);
        if (!this.#hasBatch && placeholdersIn(value).some(namesItem))
          this.document.report(path, 'Only a workflow with a batch has ${item}. Write ${variables.item}.');
        return value;
      case 'waitTime':
        if (isConstant()) this.checkWith(path, value, waitMsOf);
        return value;
      case 'encoding':
        if (isConstant()) readValue(this.document, path, value, tableEncoding);
        return this.#readRole(path, 'template', value);
      case 'flowScript':
        if (isConstant() && !flowScriptPath(value as string))
          this.document.report(path, scriptOutsideMessage(value as string));
        return this.#readRole(path, 'template', value);
      case 'jsonSchema':
        return readSchema(this.document, path, value as JsonObject);
      case 'assignments': {
        const values = new Map(value as [string, Json][]);
        this.checkTemplate(path, [...values.values()]);
        return this.document.inWrittenOrder(path, [...values.keys()]).map((key) => [key, values.get(key) ?? null]);
      }
    }
  }
}
