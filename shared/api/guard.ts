// Enforces what a route declares: the permission, the key's limits and the audit log.
import type { RunItem } from '../contract/stored-run.ts';
import { ForbiddenError } from '../core/errors.ts';
import {
  actorOf,
  checkPermission,
  checkProfile,
  checkWorkflow,
  isLimited,
  reachesRun,
} from '../runs/access/permissions.ts';
import { AuditLog } from '../storage/audit-log.ts';
import { RunStore, UnknownRunError } from '../storage/run-store.ts';
import type { Call, Route } from './route.ts';

type Target = Pick<Call, 'service' | 'caller' | 'params'>;

const isUnder = ({ path }: Route, prefix: string): boolean => path.startsWith(prefix);

/** Throws unless the caller may use the route on the run, workflow or profile that its path names. */
export async function authorize(route: Route, target: Target): Promise<void> {
  const { caller, params } = target;
  checkPermission(caller, route.needs);
  if (!isLimited(caller)) return;
  if (isUnder(route, '/runs/{id}')) {
    const run = await runOf(target);
    // A refusal would tell the caller that the run exists.
    if (!reachesRun(caller, run)) throw new UnknownRunError(run.id);
  } else if (isUnder(route, '/workflows/{name}')) checkWorkflow(caller, params.name ?? '');
  else if (isUnder(route, '/profiles/{profile}')) checkProfile(caller, params.profile);
  else if (!route.appliesLimits)
    throw new ForbiddenError('This key is limited to some workflows or profiles. Use a key with no limits for this.');
}

/** Handles the call, and keeps it in the audit log if the route says so. */
export async function handleAudited(route: Route, call: Call): Promise<Response> {
  if (route.method === 'get' || !route.audit) return route.handle(call);
  const { service, caller, params } = call;
  const run = isUnder(route, '/runs/{id}') ? await runOf(call) : undefined;
  const detail = await route.audit.detail(call);
  if (detail === undefined) return route.handle(call);
  const subject = run
    ? { workflow: run.workflow, run: run.id, profile: run.profile }
    : { workflow: params.name?.normalize('NFC'), profile: params.profile };
  const note = { by: actorOf(caller), action: route.audit.action, detail, ...subject };
  return new AuditLog(service.stores.storage).record(note, () => route.handle(call));
}

function runOf({ service, params }: Target): Promise<RunItem> {
  return new RunStore(service.stores.storage, params.id ?? '').run();
}
