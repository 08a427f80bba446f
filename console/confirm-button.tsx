import type { ReactNode } from 'react';
import { useDialogAction } from './hooks.ts';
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
  const { dialog, close, mutate, isPending, error } = useDialogAction(action, () => {
    if (runId !== undefined) invalidate(queries.run(runId));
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
