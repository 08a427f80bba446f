// What a key may do, and which workflows, profiles and runs it reaches.
import { Permission, Role, type Actor } from '../../contract/access.ts';
import type { RunScope } from '../../contract/stored-run.ts';
import { ForbiddenError } from '../../core/errors.ts';
import type { Caller, Scope } from '../../storage/api-keys.ts';
import type { Starter } from '../lifecycle/start.ts';

const rules: Record<Permission, { role: Role; to: string }> = {
  read: { role: 'viewer', to: 'read' },
  operate: { role: 'operator', to: 'start or steer runs' },
  edit: { role: 'admin', to: 'edit workflows' },
  delete: { role: 'admin', to: 'delete runs' },
  credentials: { role: 'admin', to: 'manage credentials' },
  traces: { role: 'admin', to: 'download traces, which are not masked' },
  audit: { role: 'admin', to: 'read the audit log' },
};

function whyNot({ role, workflows, profiles }: Caller, permission: Permission): string | undefined {
  const { role: needed, to } = rules[permission];
  if (Role.options.indexOf(role) < Role.options.indexOf(needed))
    return `This key has the role ${role}, and cannot ${to}. Use a key with the role ${needed}.`;
  if (permission === 'edit' && profiles)
    return `This key is limited to some profiles, and cannot ${to}, which every profile runs. Use a key with no --profile.`;
  if (permission === 'credentials' && workflows && !profiles)
    return `This key is limited to some workflows, and cannot ${to}, which other workflows use too. Use a key that names its profiles with --profile.`;
  return undefined;
}

export function permissionsOf(caller: Caller): Permission[] {
  return Permission.options.filter((permission) => !whyNot(caller, permission));
}

export function checkPermission(caller: Caller, permission: Permission): void {
  const reason = whyNot(caller, permission);
  if (reason) throw new ForbiddenError(reason);
}

export function isLimited({ workflows, profiles }: Scope): boolean {
  return workflows !== null || profiles !== null;
}

export function reachesWorkflow({ workflows }: Scope, name: string): boolean {
  return !workflows || workflows.includes(name.normalize('NFC'));
}

export function reachesProfile({ profiles }: Scope, name: string): boolean {
  return !profiles || profiles.includes(name);
}

/** A key that is limited to profiles reaches the runs that it started, and those that can use only its profiles. */
export function reachesRun(scope: Scope, { workflow, profile, hasBranchProfiles, limitedTo }: RunScope): boolean {
  if (!reachesWorkflow(scope, workflow)) return false;
  if (!scope.profiles || (limitedTo && limitedTo.keyId === scope.id)) return true;
  if (profile === undefined || !reachesProfile(scope, profile)) return false;
  return !hasBranchProfiles || (limitedTo?.profiles.every((name) => reachesProfile(scope, name)) ?? false);
}

/** The refusal is the same whether or not the workflow exists. */
export function checkWorkflow(scope: Scope, name: string): void {
  if (!reachesWorkflow(scope, name))
    throw new ForbiddenError(
      `This key is limited to these workflows: ${scope.workflows?.join(', ')}. Use another key.`,
    );
}

/** The refusal is the same whether or not the profile exists. */
export function checkProfile(scope: Scope, name: string): void {
  if (!reachesProfile(scope, name))
    throw new ForbiddenError(
      `This key is limited to these profiles: ${scope.profiles?.join(', ')}. Name one of them, or use another key.`,
    );
}

export function actorOf({ id, name }: Caller): Actor {
  return { kind: 'key', name, keyId: id };
}

export function starterOf(caller: Caller): Starter {
  const { id: keyId, profiles } = caller;
  return { startedBy: actorOf(caller), limitedTo: profiles ? { keyId, profiles } : undefined };
}
