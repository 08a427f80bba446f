// These show only what the key may do.
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Permission } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { Empty, Heading } from '../parts.tsx';
import { useCan } from './use-access.ts';

interface Props {
  permission: Permission;
  children: ReactNode;
}

export function IfAllowed({ permission, children }: Props): ReactNode {
  return useCan(permission) && children;
}

/** For a whole view, which a person can still reach by its address. */
export function GuardedView({ permission, children }: Props): ReactNode {
  if (useCan(permission)) return children;
  return (
    <>
      <Heading title="Not allowed" />
      <Empty title="Your key does not allow this.">
        Sign in with another key, or go to the <Link to={addresses.workflows}>workflows</Link>.
      </Empty>
    </>
  );
}
