import { useState, type ReactNode } from 'react';
import { useNavigate, useSearchParams } from 'react-router';
import { addresses } from '../addresses.ts';
import { Field, Options } from '../parts.tsx';
import { sendEdits, useEditor } from './context.ts';
import { EditDialog } from './edit-dialog.tsx';
import { EditForm } from './edit-form.tsx';
import { FileEditor } from './file-editor.tsx';
import { Panel } from './panel.tsx';
import { useEditing } from './use-editing.ts';

/** Any file of the workflow as text. A workflow file that does not parse can be mended only here. */
export function FilesPanel(): ReactNode {
  const [{ workflow, source, canEdit }, navigate, [search]] = [useEditor(), useNavigate(), useSearchParams()];
  const file = search.get('file') ?? source.file ?? source.files[0] ?? '';
  const line = /^[1-9]\d*$/.test(search.get('line') ?? '') ? Number(search.get('line')) : undefined;
  const open = (chosen: string): void => void navigate(addresses.files(workflow.name, { file: chosen }));
  // The files share one draft, so that a change to several is saved together.
  const editing = useEditing({ address: addresses.files(workflow.name), title: `the files of ${workflow.name}` });
  return (
    <Panel label="Files" actions={canEdit && <NewFileButton onMade={open} />}>
      <Field label="File" hint={editing.files.size > 0 && `Edited: ${[...editing.files.keys()].join(', ')}`}>
        <select value={file} onChange={({ target }) => open(target.value)}>
          <Options values={[...new Set([...source.files, ...editing.files.keys(), file])]} />
        </select>
      </Field>
      <EditForm editing={editing}>
        {source.files.includes(file) || editing.files.has(file) ? (
          <FileEditor key={file} file={file} line={line} />
        ) : (
          <p className="hint">The workflow has no such file.</p>
        )}
      </EditForm>
    </Panel>
  );
}

function NewFileButton({ onMade }: { onMade: (file: string) => void }): ReactNode {
  const { workflow } = useEditor();
  const [typed, setTyped] = useState<string>();
  const create = async (force: boolean): Promise<void> => {
    const file = (typed ?? '').trim().normalize();
    await sendEdits(workflow.name, [{ op: 'write', file, text: '', revision: null }], force);
    onMade(file);
  };
  return (
    <>
      <button className="quiet" onClick={() => setTyped('shared/')}>
        New file…
      </button>
      {typed !== undefined && (
        <EditDialog title="New file" action="Create" onConfirm={create} onClose={() => setTyped(undefined)}>
          <Field label="Path" hint="In shared/ or src/scripts/, such as shared/lib/dates.js.">
            <input required spellCheck={false} value={typed} onChange={({ target }) => setTyped(target.value)} />
          </Field>
        </EditDialog>
      )}
    </>
  );
}
