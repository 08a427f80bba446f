import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Run, Step } from '../../shared/client/index.ts';
import { useCan } from '../access/use-access.ts';
import { addresses } from '../addresses.ts';
import { queries } from '../queries.ts';

/** A repair is learned only from a run that completed, and only for the script that it ran. */
export function useTeachesRepair(run: Run): (step: Step) => boolean {
  const { data: latest } = useQuery(queries.workflow(run.workflow));
  const canEdit = useCan('edit');
  return ({ byPerson, fellBack }) =>
    canEdit && byPerson === true && fellBack && run.status === 'completed' && latest?.version === run.version;
}

export function RepairLink({ run, node }: { run: Run; node: string }): ReactNode {
  return <Link to={addresses.node(run.workflow, node, { show: 'repair' })}>Repair the script from what they did</Link>;
}
