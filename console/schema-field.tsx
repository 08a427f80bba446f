// A field's text is sent as typed and the server converts it, so 007 and long ids keep all their digits.
import type { ReactNode } from 'react';
import type { Json, JsonObject } from '../shared/client/index.ts';
import { textOf } from './format.ts';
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

function choicesOf({ enum: listed, type }: JsonObject): Json[] | undefined {
  return Array.isArray(listed) ? listed : type === 'boolean' ? [true, false] : undefined;
}

export function valueOf(schema: JsonObject, text: string): Json {
  const chosen = choicesOf(schema)?.find((choice) => textOf(choice) === text);
  return chosen === undefined ? text : chosen;
}

export function SchemaField({
  label,
  schema,
  text,
  onChange,
  isRequired = false,
  isSecret,
  problem,
}: SchemaFieldProps): ReactNode {
  const choices = choicesOf(schema);
  const isJson = schema.type === 'array' || schema.type === 'object';
  const defaultText = textOf(schema.default);
  const hint = [textOf(schema.description), isJson && `A JSON ${textOf(schema.type)}.`].filter(Boolean).join(' ');
  const shared = {
    value: text,
    required: isRequired && schema.default === undefined,
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value),
  };
  const type = isSecret ? 'password' : schema.format === 'date' ? 'date' : 'text';
  const inputMode = schema.type === 'integer' ? 'numeric' : undefined;

  return (
    <Field label={shared.required ? label : `${label} (optional)`} hint={hint} problem={problem}>
      {choices ? (
        <select {...shared}>
          <option value="">{defaultText && `Default: ${defaultText}`}</option>
          <Options values={choices.map(textOf)} />
        </select>
      ) : isJson ? (
        <textarea {...shared} className="code" rows={5} spellCheck={false} placeholder={defaultText} />
      ) : (
        <input {...shared} type={type} inputMode={inputMode} autoComplete="off" placeholder={defaultText} />
      )}
    </Field>
  );
}
