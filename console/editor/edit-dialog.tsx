import { useEffect, type ReactNode } from 'react';
import { submitWith, useDialogAction } from '../hooks.ts';
import { EditError } from './edit-form.tsx';

interface Props {
  title: string;
  action: string;
  /** `force` says that the person insists, although the workflow could then not run. */
  onConfirm: (force: boolean) => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** A dialog that makes one edit at once. It is open for as long as it is rendered. */
export function EditDialog({ title, action, onConfirm, onClose, children }: Props): ReactNode {
  const { dialog, close, mutate, isPending, error } = useDialogAction(onConfirm);
  useEffect(() => dialog.current?.showModal(), [dialog]);
  return (
    <dialog ref={dialog} className="narrow" aria-label={title} onClose={onClose}>
      <form onSubmit={submitWith(() => mutate(false))}>
        <h2>{title}</h2>
        {children}
        <EditError error={error} action={action} onForce={() => mutate(true)} />
        <div className="row">
          <button type="button" onClick={close}>
            Back
          </button>
          <button className="primary" disabled={isPending}>
            {action}
          </button>
        </div>
      </form>
    </dialog>
  );
}
