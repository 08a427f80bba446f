// A value that is typed: text, a number or JSON, as its schema allows.
import { useState, type ReactNode } from 'react';
import type { ControlProps } from './control.ts';
import { Labelled } from './labelled.tsx';
import { typesOf } from './schema.ts';
import { isSame, Unfinished, type Value } from './values.ts';

const prose = ['instructions', 'description', 'question', 'content'];

export function TextControl(props: ControlProps): ReactNode {
  const { path, schema, value, onChange } = props;
  const types = typesOf(schema);
  const typing = useTyping(types, value, onChange);
  const isJson = takesJson(types) || (typeof value === 'object' && !(value instanceof Unfinished));
  const hasLines = isJson || prose.includes(path.at(-1) ?? '') || typing.value.includes('\n');
  return (
    <Labelled {...props}>
      {hasLines ? (
        <textarea {...typing} className={isJson ? 'code' : undefined} spellCheck={!isJson} rows={1} />
      ) : (
        <input {...typing} spellCheck={false} />
      )}
    </Labelled>
  );
}

/** What was typed stays on show for as long as it means the value, so that "0." can become "0.5". */
export function useTyping(
  types: string[],
  value: Value,
  onChange: (value: Value) => void,
): { value: string; onChange: (event: { target: { value: string } }) => void } {
  const [typed, setTyped] = useState('');
  return {
    value: isSame(valueFrom(typed, types), value) ? typed : textFor(value, types),
    onChange({ target }) {
      setTyped(target.value);
      onChange(valueFrom(target.value, types));
    },
  };
}

function takesJson(types: string[]): boolean {
  return types.length === 0 || types.includes('object') || types.includes('array');
}

function valueFrom(text: string, types: string[]): Value {
  if (text === '') return undefined;
  const takes = (type: string): boolean => types.length === 0 || types.includes(type);
  if (takesJson(types) && (!takes('string') || /^\s*[[{"]/.test(text))) return jsonFrom(text, takes('string'));
  if (takes('boolean') && /^(true|false)$/.test(text)) return text === 'true';
  if (types.length === 0 && text === 'null') return null;
  // Where text is allowed too, 007 stays text.
  const isNumber = takes('string') ? String(Number(text)) === text : text.trim() !== '';
  return takes('number') && isNumber && Number.isFinite(Number(text)) ? Number(text) : text;
}

function jsonFrom(text: string, takesText: boolean): Value {
  try {
    return JSON.parse(text, keepLongNumbers) as Value;
  } catch (error) {
    const remedy = takesText ? ' If it is meant as text, put it in double quotes.' : '';
    return text.trim() === ''
      ? undefined
      : new Unfinished(text, `This is not JSON: ${(error as Error).message}.${remedy}`);
  }
}

/** A number that is too long to hold, such as an id of 20 digits, stays text. */
function keepLongNumbers(_key: string, value: unknown, { source = '' }: { source?: string } = {}): unknown {
  return /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? source : value;
}

function textFor(value: Value, types: string[]): string {
  if (value instanceof Unfinished) return String(value.typed);
  if (typeof value === 'string' && (!takesJson(types) || valueFrom(value, types) === value)) return value;
  return value === undefined ? '' : JSON.stringify(value, null, 2);
}
