// A control for one JSON Schema. Its text goes to the server as it is, which converts it and so keeps 007 and long ids whole.
import type { ReactNode } from 'react';
import type { Json, JsonObject } from '../shared/client/index.ts';
import { textOf } from './format.ts';
import { Field } from './parts.tsx';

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
  const fallback = textOf(schema.default);
  const hint = [textOf(schema.description), isJson && `A JSON ${textOf(schema.type)}.`].filter(Boolean).join(' ');
  const shared = {
    value: text,
    required: isRequired && schema.default === undefined,
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value),
  };

  return (
    <Field label={shared.required ? label : `${label} (optional)`} hint={hint} problem={problem}>
      {(control) => {
        if (choices) {
          return (
            <select {...control} {...shared}>
              <option value="">{fallback && `Default: ${fallback}`}</option>
              {choices.map(textOf).map((choice) => (
                <option key={choice} value={choice}>
                  {choice}
                </option>
              ))}
            </select>
          );
        }
        if (isJson)
          return (
            <textarea {...control} {...shared} className="code" rows={5} spellCheck={false} placeholder={fallback} />
          );
        const type = isSecret ? 'password' : schema.format === 'date' ? 'date' : 'text';
        return (
          <input
            {...control}
            {...shared}
            type={type}
            autoComplete="off"
            placeholder={fallback}
            inputMode={schema.type === 'integer' ? 'numeric' : undefined}
          />
        );
      }}
    </Field>
  );
}
