import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { JsonObject, SourceEdit } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { Field } from '../parts.tsx';
import { useEditor, type Editor } from './context.ts';
import { outletsOf } from './edges.ts';
import { EditForm } from './edit-form.tsx';
import { problemsAt } from './form/control.ts';
import { pageScriptFolder } from './form/script.tsx';
import type { Value } from './form/values.ts';
import { NodeFields } from './node-form.tsx';
import { Panel } from './panel.tsx';
import { useEditing } from './use-editing.ts';

type NewNode = { key: string; place?: string; node: Value };
type Places = Map<string, { label: string; connect: (to: string) => SourceEdit[] }>;

const blank: NewNode = { key: '', node: {} };

/** A node is written only once it is filled in, so that the workflow can run all the while. */
export function NewNodePanel(): ReactNode {
  const [editor, navigate] = [useEditor(), useNavigate()];
  const { name, graph } = editor.workflow;
  const places = placesIn(editor);
  const last = graph.nodes.findLast(({ key, edges }) => edges.length === 0 && outletsOf(editor, key).length > 0);
  const likely = last ? `${outletsOf(editor, last.key)[0]?.field} ${last.key}` : '';
  const editing = useEditing({
    address: addresses.newNode(name),
    title: `a new node in ${name}`,
    saved: blank,
    editsFor(value) {
      const { key, place = likely, node } = value as NewNode;
      return [
        { op: 'addNode', key: key.trim(), node: node as JsonObject },
        ...(places.get(place)?.connect(key.trim()) ?? []),
      ];
    },
    onSaved: (value) => void navigate(addresses.node(name, (value as NewNode).key.trim().normalize())),
  });
  const draft = editing.value as NewNode;
  const key = draft.key.trim().normalize();
  const path = ['nodes', key];
  const setKey = (typed: string): void => {
    // A page script lives in the folder that has the node's key.
    const [from, to] = [pageScriptFolder(key), pageScriptFolder(typed.trim().normalize())];
    for (const [file, text] of editing.files) {
      if (!file.startsWith(from)) continue;
      editing.setFile(file, undefined);
      editing.setFile(to + file.slice(from.length), text);
    }
    editing.setValue({ ...draft, key: typed });
  };

  return (
    <Panel label="New node">
      <EditForm editing={editing} action="Add the node" problems={problemsAt(editing.problems, path, 'alone')}>
        <div className="pair">
          <Field label="Key" hint="How edges name the node, such as sign_in.">
            <input required spellCheck={false} value={draft.key} onChange={({ target }) => setKey(target.value)} />
          </Field>
          {graph.nodes.length > 0 && (
            <Field label="Comes after">
              <select
                value={draft.place ?? likely}
                onChange={({ target }) => editing.setValue({ ...draft, place: target.value })}
              >
                <option value="">Nothing yet</option>
                {[...places].map(([id, { label }]) => (
                  <option key={id} value={id}>
                    {label}
                  </option>
                ))}
              </select>
            </Field>
          )}
        </div>
        <NodeFields path={path} value={draft.node} onChange={(node) => editing.setValue({ ...draft, node })} />
      </EditForm>
    </Panel>
  );
}

function placesIn(editor: Editor): Places {
  const places: Places = new Map([
    ['start', { label: 'The start of a run', connect: (to) => [{ op: 'set', path: ['start'], value: to }] }],
  ]);
  for (const { key, name } of editor.workflow.graph.nodes)
    for (const { field, label, connect } of outletsOf(editor, key))
      places.set(`${field} ${key}`, { label: `${name} (${label})`, connect });
  return places;
}
