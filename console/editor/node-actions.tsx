import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { SourceEdit } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { Field } from '../parts.tsx';
import { sendEdits, useEditor } from './context.ts';
import { useDrafts } from './drafts.ts';
import { outletsOf } from './edges.ts';
import { EditDialog } from './edit-dialog.tsx';

/** Rename and Remove. They wait for the node's own edits, which would otherwise belong to no node. */
export function NodeActions({ nodeKey: key }: { nodeKey: string }): ReactNode {
  const [{ workflow, announce }, navigate] = [useEditor(), useNavigate()];
  const [open, setOpen] = useState<'rename' | 'remove'>();
  const [typed, setTyped] = useState(key);
  const isUnsaved = useDrafts().has(addresses.node(workflow.name, key));
  const guard = {
    className: 'quiet',
    disabled: isUnsaved,
    title: isUnsaved ? 'Save or discard your edits first.' : undefined,
  };
  const send = (edit: SourceEdit, done: string, next: string) => async (force: boolean) => {
    const { notes } = await sendEdits(workflow.name, [edit], force);
    announce([done, ...notes], next);
    await navigate(next, { replace: true });
  };
  const to = typed.trim().normalize();
  const sources = workflow.graph.nodes.filter((node) => node.key !== key && node.edges.some((edge) => edge.to === key));
  return (
    <>
      <button {...guard} onClick={() => setOpen('rename')}>
        Rename…
      </button>
      <button {...guard} onClick={() => setOpen('remove')}>
        Remove…
      </button>
      {open === 'rename' && (
        <EditDialog
          title={`Rename ${key}`}
          action="Rename"
          onConfirm={send({ op: 'renameNode', key, to }, `Renamed ${key} to ${to}.`, addresses.node(workflow.name, to))}
          onClose={() => setOpen(undefined)}
        >
          <Field
            label="New key"
            hint="Edges, other references and the folder of its scripts follow. Its figures start anew."
          >
            <input required value={typed} onChange={({ target }) => setTyped(target.value)} />
          </Field>
        </EditDialog>
      )}
      {open === 'remove' && (
        <EditDialog
          title={`Remove ${key}?`}
          action="Remove"
          onConfirm={send({ op: 'removeNode', key }, `Removed ${key}.`, addresses.workflow(workflow.name))}
          onClose={() => setOpen(undefined)}
        >
          {sources.length > 0 && (
            <p className="notice warn">
              The edges from {sources.map(({ name }) => name).join(', ')} are removed too. A run that has no edge left
              to take ends there, as completed.
            </p>
          )}
          {workflow.graph.start === key && (
            <p className="notice warn">Runs will start at the first node that is left.</p>
          )}
          <p>Its scripts stay in the folder.</p>
        </EditDialog>
      )}
    </>
  );
}

/** Asks what kind of edge a drag from one node to another is to be. */
export function ConnectDialog({ from, to, onClose }: { from: string; to: string; onClose: () => void }): ReactNode {
  const editor = useEditor();
  const outlets = outletsOf(editor, from);
  const [chosen, setChosen] = useState(0);
  const connect = async (force: boolean): Promise<void> => {
    await sendEdits(editor.workflow.name, outlets[chosen]?.connect(to) ?? [], force);
    editor.announce([`Connected ${from} to ${to}.`]);
  };
  return (
    <EditDialog title={`Connect ${from} to ${to}`} action="Connect" onConfirm={connect} onClose={onClose}>
      <Field label="Kind of edge">
        <select value={chosen} onChange={({ target }) => setChosen(Number(target.value))}>
          {outlets.map(({ field, label }, index) => (
            <option key={field} value={index}>
              {label}
            </option>
          ))}
        </select>
      </Field>
    </EditDialog>
  );
}
