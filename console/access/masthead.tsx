// The parts of the masthead that depend on the key.
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Permission } from '../../shared/client/index.ts';
import { time } from '../format.ts';
import { useAccess } from './use-access.ts';

const sections: [section: string, label: string, Permission][] = [
  ['workflows', 'Workflows', 'read'],
  ['runs', 'Runs', 'read'],
  ['profiles', 'Credentials', 'credentials'],
  ['audit', 'Audit log', 'audit'],
];

export function SectionLinks({ current }: { current: string }): ReactNode {
  const can = useAccess()?.can ?? ['read'];
  return sections
    .filter(([, , permission]) => can.includes(permission))
    .map(([section, label]) => (
      <Link key={section} to={`/${section}`} aria-current={section === current ? 'page' : undefined}>
        {label}
      </Link>
    ));
}

export function SignedInAs(): ReactNode {
  const access = useAccess();
  if (!access) return null;
  const { name, role, workflows, profiles, expiresAt } = access;
  const limits = [
    workflows && `Workflows: ${workflows.join(', ')}`,
    profiles && `Profiles: ${profiles.join(', ')}`,
    expiresAt && `Expires ${time(expiresAt)}`,
  ];
  return (
    <p className="signed-in" title={limits.filter(Boolean).join('\n')}>
      <span>{name}</span>
      <span className="badge plain">{(workflows ?? profiles) ? `limited ${role}` : role}</span>
    </p>
  );
}
