import { useEffect, useRef, type ReactNode } from 'react';
import { isUnauthorized } from '../connection.ts';
import { submitWith, useSingleMutation } from '../hooks.ts';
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
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  const { mutate, isPending, error } = useSingleMutation({
    mutationFn: onConfirm,
    onSuccess: close,
    // The dialog would cover the sign-in form.
    onError: (thrown) => isUnauthorized(thrown) && close(),
  });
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
