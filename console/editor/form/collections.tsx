// Fields that hold other fields.
import type { ReactNode } from 'react';
import type { ControlProps } from './control.ts';
import { AddButton, Group, RemoveButton } from './labelled.tsx';
import { nounOf, typesOf, valuesOf } from './schema.ts';
import { useTyping } from './text.tsx';
import { isMap, Unfinished, type Value } from './values.ts';

/** `fields` draws the controls of one entry. */
type Props = ControlProps & { fields: (entry: ControlProps) => ReactNode };
type Row = [name: string, value: Value];

export function GroupControl({ fields, ...props }: Props): ReactNode {
  const { label, value, onChange } = props;
  return (
    <Group {...props} parts="alone">
      {value === undefined ? (
        <AddButton what={label.toLowerCase()} onClick={() => onChange({})} />
      ) : (
        <div className="entry">
          {fields(props)}
          <RemoveButton what={label.toLowerCase()} onClick={() => onChange(undefined)} />
        </div>
      )}
    </Group>
  );
}

export function ListControl({ fields, ...props }: Props): ReactNode {
  const { path, schema, value, onChange } = props;
  const [items, noun] = [(value ?? []) as Value[], nounOf(path.at(-1) ?? '')];
  const change = (changed: Value[]): void => onChange(changed.length > 0 ? changed : undefined);
  return (
    <Group {...props} parts="alone">
      {items.map((item, index) => {
        const label = `${noun} ${index + 1}`;
        const entry = { path: [...path, String(index)], label, schema: schema.items ?? {}, value: item };
        return (
          <div className="entry" role="group" aria-label={label} key={`${index} of ${items.length}`}>
            {fields({ ...entry, onChange: (changed) => change(items.with(index, changed ?? {})) })}
            <span className="stack">
              <RemoveButton what={label} onClick={() => change(items.toSpliced(index, 1))} />
              {index > 0 && (
                <button
                  type="button"
                  className="quiet"
                  aria-label={`Move ${label} up`}
                  onClick={() => change(items.toSpliced(index - 1, 2, item, items[index - 1]))}
                >
                  ↑
                </button>
              )}
            </span>
          </div>
        );
      })}
      <AddButton what={withArticle(noun)} onClick={() => change([...items, {}])} />
    </Group>
  );
}

/** A map whose keys the user chooses. */
export function MapControl({ fields, ...props }: Props): ReactNode {
  const { path, schema, value, onChange } = props;
  const rows = value instanceof Unfinished ? (value.typed as Row[]) : Object.entries(isMap(value) ? value : {});
  const [entrySchema, noun] = [valuesOf(schema), nounOf(path.at(-1) ?? '')];
  const hasFields = entrySchema.properties !== undefined;
  const change = (changed: Row[]): void => onChange(mapOf(changed, noun));
  return (
    <Group {...props} parts={hasFields ? 'alone' : 'with parts'}>
      {rows.map(([name, entry], index) => {
        const label = `${noun} ${index + 1}`;
        const setEntry = (changed: Value): void => change(rows.with(index, [name, changed ?? (hasFields ? {} : '')]));
        const nameInput = (
          <input
            aria-label={`Name of ${label}`}
            placeholder="Name"
            value={name}
            onChange={({ target }) => change(rows.with(index, [target.value, entry]))}
          />
        );
        const remove = <RemoveButton what={label} onClick={() => change(rows.toSpliced(index, 1))} />;
        return hasFields ? (
          <div className="entry" role="group" aria-label={label} key={index}>
            <div className="stack">
              {nameInput}
              {fields({ path: [...path, name], label, schema: entrySchema, value: entry, onChange: setEntry })}
            </div>
            {remove}
          </div>
        ) : (
          <div className="prop" key={index}>
            {nameInput}
            <RowValue
              label={`Value of ${label}`}
              // The values of a template arrive as text.
              types={schema['x-role'] === 'template' && typeof entry === 'string' ? ['string'] : typesOf(entrySchema)}
              value={entry}
              onChange={setEntry}
            />
            {remove}
            {entry instanceof Unfinished && <p className="wrong">{entry.reason}</p>}
          </div>
        );
      })}
      <AddButton what={withArticle(noun)} onClick={() => change([...rows, ['', hasFields ? {} : '']])} />
    </Group>
  );
}

function RowValue({
  label,
  types,
  value,
  onChange,
}: Pick<Props, 'label' | 'value' | 'onChange'> & { types: string[] }): ReactNode {
  const typing = useTyping(types, value === '' ? undefined : value, onChange);
  return <textarea aria-label={label} placeholder="Value" rows={1} spellCheck={false} {...typing} />;
}

function mapOf(rows: Row[], noun: string): Value {
  const names = new Set(rows.map(([name]) => name));
  if (names.size < rows.length || names.has('')) return new Unfinished(rows, `Each ${noun} needs a name of its own.`);
  return rows.length > 0 ? Object.fromEntries(rows) : undefined;
}

function withArticle(noun: string): string {
  return `${/^[aeio]/.test(noun) ? 'an' : 'a'} ${noun}`;
}
