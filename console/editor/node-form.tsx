import type { ReactNode } from 'react';
import type { Json, SourceEdit } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { Options } from '../parts.tsx';
import { useEditor } from './context.ts';
import { EditForm } from './edit-form.tsx';
import { problemsAt, type ControlProps } from './form/control.ts';
import { Fields } from './form/fields.tsx';
import { Labelled } from './form/labelled.tsx';
import { kindOf, kindsIn, without } from './form/schema.ts';
import { fieldEdits, isMap } from './form/values.ts';
import { PausedRuns } from './paused-runs.tsx';
import { useEditing } from './use-editing.ts';

export function NodeForm({ nodeKey, saved }: { nodeKey: string; saved: Json }): ReactNode {
  const { workflow, canEdit } = useEditor();
  const path = ['nodes', nodeKey];
  const editing = useEditing({
    address: addresses.node(workflow.name, nodeKey),
    title: `${nodeKey} in ${workflow.name}`,
    saved,
    editsFor: (value): SourceEdit[] => [{ op: 'test', path, value: saved }, ...fieldEdits(path, saved, value)],
  });
  return (
    <EditForm
      editing={editing}
      nextStep={canEdit && <PausedRuns nodeKey={nodeKey} />}
      problems={problemsAt(editing.problems, path, 'alone')}
    >
      <NodeFields path={path} value={editing.value} onChange={editing.setValue} />
    </EditForm>
  );
}

/** A node's kind, and the fields of that kind. */
export function NodeFields({ path, value, onChange }: Pick<ControlProps, 'path' | 'value' | 'onChange'>): ReactNode {
  const kinds = kindsIn(useEditor().schema);
  const [node, kind] = [isMap(value) ? value : {}, kindOf(value)];
  const [schema, fields] = [kinds.get(kind), without(node, 'type')];
  return (
    <>
      <Labelled path={[...path, 'type']} label="Kind" schema={{}} value={kind}>
        <select
          value={kind}
          onChange={({ target }) => onChange(target.value === 'browser' ? fields : { type: target.value, ...fields })}
        >
          <Options values={[...new Set([...kinds.keys(), kind])]} />
        </select>
      </Labelled>
      {schema && (
        <Fields
          key={kind}
          path={path}
          schema={{ ...schema, properties: without(schema.properties, 'type') }}
          value={fields}
          onChange={(changed) =>
            onChange({ ...('type' in node && { type: node.type }), ...(isMap(changed) && changed) })
          }
        />
      )}
    </>
  );
}
