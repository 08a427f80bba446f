import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Run } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { shortId } from '../format.ts';
import { queries } from '../queries.ts';

export function ChangedSince({ run }: { run: Run }): ReactNode {
  const { data: latest } = useQuery(queries.workflow(run.workflow));
  if (!latest || latest.version === run.version) return null;
  return (
    <p className="notice">
      The workflow has changed since this run began. The graph shows the run&apos;s own version,{' '}
      <code>{shortId(run.version)}</code>.{' '}
      <Link to={addresses.versions(run.workflow, { from: run.version, to: latest.version })}>See what changed</Link>
    </p>
  );
}
