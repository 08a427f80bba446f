import type { ReactNode } from 'react';
import { addresses } from '../addresses.ts';
import { useEditor } from './context.ts';
import { EditForm } from './edit-form.tsx';
import { Fields } from './form/fields.tsx';
import { fieldOf, without } from './form/schema.ts';
import { fieldEdits, isMap, type ValueMap } from './form/values.ts';
import { Panel } from './panel.tsx';
import { useEditing } from './use-editing.ts';

const settingsIn = <Value,>(fields: Record<string, Value> | undefined): Record<string, Value> =>
  without(without(fields, 'nodes'), '$schema');

/** The workflow's own fields, such as its inputs and its triggers. */
export function SettingsPanel(): ReactNode {
  const { workflow, source, schema } = useEditor();
  const saved: ValueMap = settingsIn(isMap(source.value) ? source.value : {});
  const editing = useEditing({
    address: addresses.settings(workflow.name),
    title: `the settings of ${workflow.name}`,
    saved,
    editsFor: (value) => [{ op: 'test', path: [], value: source.value }, ...fieldEdits([], saved, value)],
  });
  const idIn = (fields: unknown): unknown => fieldOf(fields, 'id') ?? workflow.name;
  return (
    <Panel label="Workflow settings">
      <EditForm editing={editing}>
        {idIn(editing.value) !== idIn(saved) && (
          <p className="notice warn" role="alert">
            With another id, the workflow has none of its once keys, so it can submit again what it has submitted
            before.
          </p>
        )}
        <Fields
          path={[]}
          schema={{ properties: settingsIn(schema.properties) }}
          value={editing.value}
          onChange={editing.setValue}
        />
      </EditForm>
    </Panel>
  );
}
