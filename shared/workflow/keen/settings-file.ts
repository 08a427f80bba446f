// Reads the file in which a Keen project gets what Keen keeps in its console, and the fields of a workflow file.
import { z } from 'zod';
import { formatsOf } from '../../contract/nodes/field.ts';
import { label, map, model } from '../../contract/nodes/formats.ts';
import { anyJson } from '../../core/json-format.ts';
import type { JsonObject } from '../../core/json.ts';
import type { Bundle } from '../bundle/bundle.ts';
import { keenSettingsFile, keenVersion, type KeenProjectSettings } from '../model/keen.ts';
import { SourceDocument } from '../parse/document.ts';
import { workflowFields } from '../parse/format.ts';
import { readMap } from '../parse/values.ts';

export interface SettingsFile extends Pick<KeenProjectSettings, 'settings'> {
  document: SourceDocument;
  /** Undefined if the project has not chosen one. */
  version: KeenProjectSettings['version'] | undefined;
  models: Record<string, string>;
  /** The workflow's own fields, as they were written. */
  fields: JsonObject;
}

const ownFormats = {
  keen: label.pipe(z.enum([keenVersion, 'reference'], `must be ${keenVersion} or reference`)).optional(),
  settings: map.optional(),
  models: z.record(z.string(), model).optional(),
};
// The workflow's parser checks these.
const passedOn = Object.keys(formatsOf(workflowFields)).filter((name) => !['nodes', 'start'].includes(name));

export function readSettingsFile({ files }: Bundle): SettingsFile {
  const bytes = files.get(keenSettingsFile) ?? Buffer.from('{}');
  const document = new SourceDocument(keenSettingsFile, bytes, { properties: { id: { type: 'string' } } });
  const formats = { ...Object.fromEntries(passedOn.map((name) => [name, anyJson.optional()])), ...ownFormats };
  const { keen, settings = {}, models = {}, ...fields } = readMap(document, [], document.value ?? {}, formats);
  return { document, version: keen, settings, models, fields };
}
