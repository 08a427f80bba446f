import { useState, type ReactNode } from 'react';
import type { JsonObject } from '../shared/client/index.ts';
import { pluralize, textOf } from './format.ts';
import { RowsField } from './inputs/rows-field.tsx';
import { choicesOf, exampleOf, linesIn, propertiesOf, rowsIn, schemaOf, shapeOf, textFor } from './inputs/values.ts';
import { Field, Options } from './parts.tsx';

interface SchemaFieldProps {
  label: string;
  schema: JsonObject;
  text: string;
  onChange: (text: string) => void;
  isRequired?: boolean;
  isSecret?: boolean;
  problem?: string | undefined;
}

/** A longer list is shown as JSON, since a field for each of its cells would make typing slow. */
const maxTableRows = 200;

export function SchemaField({
  label,
  schema,
  text,
  onChange,
  isRequired = false,
  isSecret,
  problem,
}: SchemaFieldProps): ReactNode {
  const [wantsJson, setWantsJson] = useState(false);
  const [choices, shape, description] = [choicesOf(schema), shapeOf(schema), textOf(schema.description)];
  const defaultText = schema.default === undefined ? '' : textFor(schema, schema.default);
  const shared = {
    value: text,
    required: isRequired && schema.default === undefined,
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value),
  };
  const title = shared.required ? label : `${label} (optional)`;

  const rows = shape === 'table' ? tableRowsIn(schema, text) : undefined;
  const toggle = rows && (
    <button type="button" className="link" onClick={() => setWantsJson(!wantsJson)}>
      {wantsJson ? 'Edit as a table' : 'Edit as JSON'}
    </button>
  );
  if (rows && !wantsJson) {
    return (
      <RowsField
        label={title}
        hint={
          <>
            {description} Type the rows, or paste them from a spreadsheet. {toggle}
          </>
        }
        {...{ problem, rows }}
        schema={schemaOf(schema.items)}
        onChange={(changed) => onChange(changed.length > 0 ? JSON.stringify(changed, null, 2) : '')}
      />
    );
  }
  if (shape !== 'plain') {
    const count = shape === 'lines' ? linesIn(text)?.length : rowsIn(text)?.length;
    const example = JSON.stringify(exampleOf(schema));
    const hint = (
      <>
        {description} {shape === 'lines' ? 'One on each line, or JSON' : 'JSON'}, such as <code>{example}</code>.{' '}
        {!!count && `It has ${pluralize(count, 'item')}.`} {toggle}
      </>
    );
    return (
      <Field label={title} hint={hint} problem={problem}>
        <textarea {...shared} className="code" rows={5} spellCheck={false} placeholder={defaultText} />
      </Field>
    );
  }
  const type = isSecret ? 'password' : schema.format === 'date' ? 'date' : 'text';
  const inputMode = schema.type === 'integer' ? 'numeric' : undefined;
  return (
    <Field label={title} hint={description} problem={problem}>
      {choices ? (
        <select {...shared}>
          <option value="">{defaultText && `Default: ${defaultText}`}</option>
          <Options values={choices.map(textOf)} />
        </select>
      ) : (
        <input {...shared} type={type} inputMode={inputMode} autoComplete="off" placeholder={defaultText} />
      )}
    </Field>
  );
}

/** Undefined if a table could not show all that the text holds. */
function tableRowsIn({ items }: JsonObject, text: string): JsonObject[] | undefined {
  const [rows, columns] = [rowsIn(text), new Map(propertiesOf(items))];
  const fits = rows && rows.length <= maxTableRows && rows.flatMap(Object.keys).every((key) => columns.has(key));
  return fits ? rows : undefined;
}
