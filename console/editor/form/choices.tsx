// A value that is chosen from a list.
import type { HTMLAttributes, ReactElement, ReactNode } from 'react';
import { useEditor } from '../context.ts';
import type { ControlProps } from './control.ts';
import { Group, Labelled } from './labelled.tsx';
import { typesOf } from './schema.ts';

type Choice = string | number | boolean;

const wordings = new Map<Choice, string>([
  [true, 'Yes'],
  [false, 'No'],
  ['fallback', 'Fall back to the model'],
  ['person', 'Hand the page to a person'],
  ['cancel', 'Cancel the run'],
]);

export function ChoiceControl(props: ControlProps): ReactNode {
  const { schema, isRequired, onChange } = props;
  const value = props.value as Choice | undefined;
  const choices = [...new Set([...(schema.enum ?? [true, false]), ...(value === undefined ? [] : [value])])];
  return (
    <Labelled {...props}>
      <select
        value={String(value ?? '')}
        onChange={({ target }) => onChange(choices.find((choice) => String(choice) === target.value))}
      >
        <option value="">{isRequired ? 'Choose…' : 'Default'}</option>
        {choices.map((choice) => (
          <option key={String(choice)} value={String(choice)}>
            {wordings.get(choice) ?? choice}
          </option>
        ))}
      </select>
    </Labelled>
  );
}

/** One select for each node that the field names, and an empty one if it can name more. */
export function EdgeControl(props: ControlProps): ReactNode {
  const { label, schema, value, onChange } = props;
  const { nodes } = useEditor().workflow.graph;
  const types = typesOf(schema);
  const keys = ([value ?? []].flat() as Choice[]).map(String);
  const change = (index: number, key: string): void => {
    const written = ([value ?? []].flat() as Choice[]).toSpliced(index, 1, ...(key ? [key] : []));
    const staysList =
      written.length > 1 || !types.includes('string') || (Array.isArray(value) && types.includes('array'));
    onChange(written.length > 0 && staysList ? written : written[0]);
  };
  const select = (key: string, index: number, name?: string): ReactElement<HTMLAttributes<HTMLElement>> => (
    <select key={index} aria-label={name} value={key} onChange={({ target }) => change(index, target.value)}>
      <option value="">{key === '' && index > 0 ? 'And also…' : 'None'}</option>
      {key !== '' && !nodes.some((node) => node.key === key) && <option value={key}>{key} (no such node)</option>}
      {nodes.map((node) => (
        <option key={node.key} value={node.key}>
          {node.name === node.key ? node.key : `${node.name} (${node.key})`}
        </option>
      ))}
    </select>
  );
  if (!types.includes('array') && keys.length < 2) return <Labelled {...props}>{select(keys[0] ?? '', 0)}</Labelled>;
  return (
    <Group {...props}>
      <div className="pair edges">{[...keys, ''].map((key, index) => select(key, index, `${label} ${index + 1}`))}</div>
    </Group>
  );
}
