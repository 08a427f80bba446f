import { useRef, type ReactNode } from 'react';
import { isUnauthorized } from './connection.ts';
import { useSingleMutation } from './hooks.ts';
import { ErrorNotice } from './parts.tsx';
import { invalidate, queries } from './queries.ts';

/** A button that acts after a dialog that says what follows. */
export function ConfirmButton({
  runId,
  label,
  title,
  confirm,
  isPrimary = false,
  action,
  children,
}: {
  /** The run to reload afterwards. */
  runId?: string;
  label: string;
  title: string;
  confirm: string;
  isPrimary?: boolean;
  action: () => Promise<unknown>;
  children: ReactNode;
}): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const close = (): void => dialog.current?.close();
  const { mutate, isPending, error } = useSingleMutation({
    mutationFn: action,
    onSuccess: () => {
      close();
      if (runId !== undefined) invalidate(queries.run(runId));
    },
    // The dialog would cover the sign-in form.
    onError: (thrown) => isUnauthorized(thrown) && close(),
  });
  return (
    <>
      <button className={isPrimary ? 'primary' : undefined} onClick={() => dialog.current?.showModal()}>
        {label}
      </button>
      <dialog ref={dialog} className="narrow" aria-label={title}>
        <div className="stack">
          <h2>{title}</h2>
          {children}
          <ErrorNotice error={error} />
          <div className="row">
            <button onClick={close}>Back</button>
            <button className="primary" disabled={isPending} onClick={() => mutate()}>
              {confirm}
            </button>
          </div>
        </div>
      </dialog>
    </>
  );
}
