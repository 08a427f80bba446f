import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Run, Step, Workflow } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';

/** A repair is learned only from a run that completed, and only for the script that it ran. */
export function teachesRepair(run: Run, workflow: Workflow | undefined, { byPerson, fellBack }: Step): boolean {
  return byPerson === true && fellBack && run.status === 'completed' && workflow?.version === run.version;
}

export function RepairLink({ run, node }: { run: Run; node: string }): ReactNode {
  return <Link to={addresses.node(run.workflow, node, { show: 'repair' })}>Repair the script from what they did</Link>;
}
