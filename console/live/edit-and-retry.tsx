import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useCan } from '../access/use-access.ts';
import { addresses } from '../addresses.ts';
import { queries } from '../queries.ts';

interface Props {
  runId: string;
  node: string;
  onRetry: (label: string) => void;
}

const label = 'Run the step with the edited workflow';

/** Under `serve`, a paused step's node can be edited, and the step then run on the page as it stands. */
export function EditAndRetry({ runId, node, onRetry }: Props): ReactNode {
  const { data: run } = useQuery({ ...queries.run(runId), refetchOnMount: false });
  // The edit may be made in another window.
  const { data: current } = useQuery({ ...queries.workflow(run?.workflow), refetchOnWindowFocus: true });
  const canEdit = useCan('edit');
  if (!run || !current?.editable) return null;
  return (
    <>
      {current.version !== run.version && !current.errors && <button onClick={() => onRetry(label)}>{label}</button>}
      {canEdit && (
        <Link className="button" to={addresses.node(current.name, node)}>
          Edit this node
        </Link>
      )}
    </>
  );
}
