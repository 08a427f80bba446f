// Makes a form from a schema.
import { useState, type ReactNode } from 'react';
import { useEditor } from '../context.ts';
import { ProblemLines } from '../problems.tsx';
import { ChoiceControl, EdgeControl } from './choices.tsx';
import { GroupControl, ListControl, MapControl } from './collections.tsx';
import { problemsAt, useForm, type ControlProps } from './control.ts';
import { RemoveButton } from './labelled.tsx';
import { fieldOf, labelOf, typesOf, without, type Schema } from './schema.ts';
import { ScriptControl } from './script.tsx';
import { TextControl } from './text.tsx';
import { isMap, Unfinished, type Value } from './values.ts';

/** These are on show even when they are not written. So are the required fields and the edges. */
const usual = [
  'title',
  'description',
  'inputs',
  'script',
  'instructions',
  'transitions',
  'onScriptFailure',
  'props',
  'outcome',
  'result',
  'file',
  'prompts',
  'selector',
];

/** The controls for a map's fields. Those that are seldom needed, and not written, are folded away. */
export function Fields({ path, schema, value, onChange }: Omit<ControlProps, 'label'>): ReactNode {
  const { canEdit } = useEditor();
  const map = isMap(value) ? value : {};
  const { properties = {}, required = [] } = schema;
  // A field must not move while it is typed in.
  const [pinned, setPinned] = useState(new Map<string, boolean>());
  const isShown = (name: string): boolean =>
    pinned.get(name) ?? (!!properties[name]?.['x-edge'] || [...Object.keys(map), ...required, ...usual].includes(name));
  const change = (name: string, changed: Value): void => {
    setPinned(new Map(pinned).set(name, isShown(name)));
    onChange(changed === undefined ? without(map, name) : { ...map, [name]: changed });
  };
  const control = ([name, field]: [string, Schema]): ReactNode => (
    <Control
      key={name}
      {...{ path: [...path, name], label: labelOf(name), schema: field, value: fieldOf(map, name) }}
      isRequired={required.includes(name)}
      onChange={(changed) => change(name, changed)}
    />
  );
  const { shown = [], folded = [] } = Object.groupBy(Object.entries(properties), ([name]) =>
    isShown(name) ? 'shown' : 'folded',
  );
  return (
    <div className="stack">
      {Object.keys(map)
        .filter((name) => !Object.hasOwn(properties, name))
        .map((name) => (
          <div className="entry" key={name}>
            <TextControl
              path={[...path, name]}
              label={name}
              schema={{}}
              value={map[name]}
              onChange={(changed) => change(name, changed ?? '')}
            />
            <RemoveButton what={name} onClick={() => change(name, undefined)} />
          </div>
        ))}
      {shown.map(control)}
      {canEdit && folded.length > 0 && (
        <details>
          <summary>More: {folded.map(([name]) => labelOf(name).toLowerCase()).join(', ')}</summary>
          <div className="stack">{folded.map(control)}</div>
        </details>
      )}
    </div>
  );
}

/** A value that does not fit its field's own control is shown as JSON, so that it can be mended. */
function Control(props: ControlProps): ReactNode {
  const { path, schema, value } = props;
  const [types, isAbsent] = [typesOf(schema).join(), value === undefined];
  const isScalar = (each: Value): boolean => typeof each !== 'object';
  if (schema['x-edge'] && [value].flat().every(isScalar)) return <EdgeControl {...props} />;
  if (path.at(-1) === 'script' && (isAbsent || typeof value === 'string')) return <ScriptControl {...props} />;
  if ((schema.enum ?? types === 'boolean') && isScalar(value)) return <ChoiceControl {...props} />;
  if (schema.items?.properties && (isAbsent || Array.isArray(value)))
    return <ListControl {...props} fields={entryFields} />;
  const hasRows = value instanceof Unfinished && Array.isArray(value.typed);
  if (types !== 'object' || !(isAbsent || isMap(value) || hasRows) || schema.description?.includes('JSON Schema'))
    return <TextControl {...props} />;
  return schema.properties ? (
    <GroupControl {...props} fields={(group) => <Fields {...group} />} />
  ) : (
    <MapControl {...props} fields={entryFields} />
  );
}

function entryFields(entry: ControlProps): ReactNode {
  return <EntryFields {...entry} />;
}

function EntryFields(entry: ControlProps): ReactNode {
  const problems = problemsAt(useForm().problems, entry.path, 'alone');
  return (
    <div>
      <Fields {...entry} />
      <ProblemLines problems={problems} />
    </div>
  );
}
