import { useId, type ClipboardEvent, type ReactNode } from 'react';
import type { JsonObject } from '../../shared/client/index.ts';
import { textOf } from '../format.ts';
import { exampleOf, propertiesOf } from './values.ts';

interface RowsFieldProps {
  label: string;
  hint: ReactNode;
  problem: string | undefined;
  /** The schema of one row. */
  schema: JsonObject;
  rows: JsonObject[];
  onChange: (rows: JsonObject[]) => void;
}

/** A list of objects as a table. Typing in its last row, which is always empty, adds one. */
export function RowsField({ label, hint, problem, schema, rows, onChange }: RowsFieldProps): ReactNode {
  const id = useId();
  const columns = propertiesOf(schema);
  const keys = columns.map(([key]) => key);
  const fill = (top: number, cells: string[][], into: string[]): void => {
    const filled = [...rows];
    cells.forEach((line, offset) => {
      const row = new Map(Object.entries(filled[top + offset] ?? {}));
      line.forEach((text, at) => (text ? row.set(into[at] ?? '', text) : row.delete(into[at] ?? '')));
      filled[top + offset] = Object.fromEntries(row);
    });
    onChange(filled);
  };
  const paste = (event: ClipboardEvent, top: number, left: number): void => {
    const cells = cellsIn(event.clipboardData.getData('text/plain'));
    const [first = [], ...rest] = cells;
    const named = first.map((text) => keys.find((key) => key.toLowerCase() === text.toLowerCase()) ?? '');
    const [lines, into] = named.every(Boolean) && rest.length > 0 ? [rest, named] : [cells, keys.slice(left)];
    // What does not fit is pasted as the browser would, where it can be seen, and no cell is dropped.
    if (cells.flat().length < 2 || lines.some((line) => line.length > into.length)) return;
    event.preventDefault();
    fill(top, lines, into);
  };

  return (
    <fieldset className="field" aria-describedby={id}>
      <legend>{label}</legend>
      <div className="rows-field">
        <table>
          <thead>
            <tr>
              <th>Row</th>
              {columns.map(([key, { title }]) => (
                <th key={key}>{textOf(title) || key}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {[...rows, {}].map((row: JsonObject, at) => (
              <tr key={at}>
                <td className="faint">{at + 1}</td>
                {columns.map(([key, column], left) => (
                  <td key={key}>
                    <input
                      aria-label={`${key}, row ${at + 1}`}
                      autoComplete="off"
                      placeholder={rows.length === 0 ? textOf(exampleOf(column)) : undefined}
                      value={Object.hasOwn(row, key) ? textOf(row[key]) : ''}
                      onChange={({ target }) => fill(at, [[target.value]], [key])}
                      onPaste={(event) => paste(event, at, left)}
                    />
                  </td>
                ))}
                <td>
                  {at < rows.length && (
                    <button
                      type="button"
                      className="quiet"
                      aria-label={`Remove row ${at + 1}`}
                      onClick={() => onChange(rows.toSpliced(at, 1))}
                    >
                      ×
                    </button>
                  )}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <div id={id}>
        <p className="hint">{hint}</p>
        {problem && <p className="wrong">{problem}</p>}
      </div>
    </fieldset>
  );
}

/** A spreadsheet copies its cells with tabs between them, and puts a cell that has a line break in quotes. */
function cellsIn(copied: string): string[][] {
  const lines: string[][] = [[]];
  const cell = /(?:"((?:[^"]|"")*)"|([^\t\n]*))(\t|\n)/g;
  for (const [, quoted, plain = '', end] of copied.replaceAll('\r', '').replace(/\n*$/, '\n').matchAll(cell)) {
    lines.at(-1)?.push(quoted?.replaceAll('""', '"') ?? plain.trim());
    if (end === '\n') lines.push([]);
  }
  return lines.slice(0, -1);
}
