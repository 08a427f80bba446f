import type { ReactNode } from 'react';
import type { Json, JsonObject } from '../../shared/client/index.ts';
import { textOf } from '../format.ts';

/** `value` keeps its JSON type until it is edited, and is then text. */
export interface PropRow {
  name: string;
  value: Json;
}

export function rowsOf(props: JsonObject): PropRow[] {
  return Object.entries(props).map(([name, value]) => ({ name, value }));
}

export function propsOf(rows: PropRow[]): JsonObject {
  const filled = rows.filter(({ name, value }) => name !== '' || value !== '');
  const duplicate = filled.find(({ name }, index) => filled.findIndex((row) => row.name === name) !== index);
  if (duplicate ?? filled.some(({ name }) => name === '')) throw new Error('Each prop needs a name of its own.');
  return Object.fromEntries(filled.map(({ name, value }) => [name, value]));
}

export function PropsEditor({ rows, onChange }: { rows: PropRow[]; onChange: (rows: PropRow[]) => void }): ReactNode {
  return (
    <fieldset className="field">
      <legend>Props</legend>
      {rows.map((row, index) => (
        <div className="prop" key={index}>
          <input
            aria-label={`Name of prop ${index + 1}`}
            value={row.name}
            onChange={({ target }) => onChange(rows.with(index, { ...row, name: target.value }))}
          />
          <textarea
            aria-label={`Value of prop ${index + 1}`}
            rows={1}
            value={textOf(row.value)}
            onChange={({ target }) => onChange(rows.with(index, { ...row, value: target.value }))}
          />
          <button
            type="button"
            className="quiet"
            aria-label={`Remove prop ${index + 1}`}
            onClick={() => onChange(rows.toSpliced(index, 1))}
          >
            ×
          </button>
        </div>
      ))}
      <div>
        <button type="button" onClick={() => onChange([...rows, { name: '', value: '' }])}>
          Add a prop
        </button>
      </div>
    </fieldset>
  );
}
