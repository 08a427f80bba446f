import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { addresses } from '../addresses.ts';
import { api } from '../connection.ts';
import { Field } from '../parts.tsx';
import { EditDialog } from './edit-dialog.tsx';

export function NewWorkflowButton(): ReactNode {
  const navigate = useNavigate();
  const [isOpen, setOpen] = useState(false);
  const [name, setName] = useState('');
  const [title, setTitle] = useState('');
  const create = async (): Promise<void> => {
    await api().createWorkflow({ name: name.trim(), title: title.trim() || undefined });
    await navigate(addresses.newNode(name.trim().normalize()));
  };
  return (
    <>
      <button className="primary" onClick={() => setOpen(true)}>
        New workflow
      </button>
      {isOpen && (
        <EditDialog title="New workflow" action="Create" onConfirm={create} onClose={() => setOpen(false)}>
          <Field label="Name" hint="The name of its folder, such as file-claims.">
            <input required spellCheck={false} value={name} onChange={({ target }) => setName(target.value)} />
          </Field>
          <Field label="Title" hint="Default: the name.">
            <input value={title} onChange={({ target }) => setTitle(target.value)} />
          </Field>
        </EditDialog>
      )}
    </>
  );
}
