import type { ReactNode } from 'react';
import type { Restored } from '../../shared/client/index.ts';
import { useCan } from '../access/use-access.ts';
import { ConfirmButton } from '../confirm-button.tsx';
import { api } from '../connection.ts';
import { shortId } from '../format.ts';
import { useSingleMutation } from '../hooks.ts';
import { ErrorNotice } from '../parts.tsx';
import { invalidate, queries } from '../queries.ts';

export function RestoreButton({
  name,
  id,
  onRestored,
}: {
  name: string;
  id: string;
  onRestored: (restored: Restored) => void;
}): ReactNode {
  if (!useCan('edit')) return null;
  const restore = async (): Promise<void> => {
    onRestored(await api().restoreVersion(name, id));
    invalidate(queries.workflow(name));
  };
  return (
    <ConfirmButton label="Restore" title={`Restore ${shortId(id)}?`} confirm="Restore it" action={restore}>
      <p>
        Its files replace those in the workflow&apos;s folder, and new runs use them. What the folder holds now is kept
        as a version, so you can come back to it. Runs that are under way keep their own version.
      </p>
    </ConfirmButton>
  );
}

export function DownloadButton({ name, id }: { name: string; id: string }): ReactNode {
  const { mutate, isPending, error } = useSingleMutation({
    mutationFn: async () => location.assign(await api().versionUrl(name, id)),
  });
  return (
    <>
      <button disabled={isPending} onClick={() => mutate()}>
        Download
      </button>
      <ErrorNotice error={error} />
    </>
  );
}
