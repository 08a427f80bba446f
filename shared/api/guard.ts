// Enforces what a route declares: the permission, the key's limits and the audit log.
import type { RunItem } from '../contract/stored-run.ts';
import { ForbiddenError, NotFoundError } from '../core/errors.ts';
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
import { withoutOtherRuns } from './other-runs.ts';
import type { Call, Route } from './route.ts';

type Target = Pick<Call, 'service' | 'caller' | 'params'>;

const isUnder = ({ path }: Route, prefix: string): boolean => path.startsWith(prefix);

/** Throws unless the caller may use the route on the run, workflow or profile that its path names. */
export async function authorize(route: Route, target: Target): Promise<void> {
  const { service, caller, params } = target;
  checkPermission(caller, route.needs);
  if (!isLimited(caller)) return;
  if (isUnder(route, '/runs/{id}')) {
    const run = await runOf(target);
    // A refusal would tell the caller that the run exists.
    if (!reachesRun(caller, run)) throw new UnknownRunError(run.id);
  } else if (isUnder(route, '/workflows/{name}')) {
    const name = (params.name ?? '').normalize('NFC');
    checkWorkflow(caller, name);
    // The usual error suggests the names of other workflows.
    if (caller.workflows && !(await service.workflowNames()).includes(name))
      throw new NotFoundError(`There is no workflow "${name}".`);
  } else if (isUnder(route, '/profiles/{profile}')) checkProfile(caller, params.profile ?? '');
  else if (!route.appliesLimits)
    throw new ForbiddenError('This key is limited to some workflows or profiles. Use a key with no limits for this.');
}

/** Handles a call that has been authorized. */
export async function handleGuarded(route: Route, call: Call): Promise<Response> {
  const response = await handleAudited(route, call);
  if (!isLimited(call.caller) || !response.headers.get('content-type')?.includes('json')) return response;
  return new Response(await withoutOtherRuns(call, await response.text()), response);
}

async function handleAudited(route: Route, call: Call): Promise<Response> {
  if (route.method === 'get' || !route.audit) return route.handle(call);
  const { service, caller, params } = call;
  const run = isUnder(route, '/runs/{id}') ? await runOf(call) : undefined;
  const detail = await route.audit.detail(call);
  if (detail === undefined) return route.handle(call);
  const subject = { run, workflow: params.name?.normalize('NFC'), profile: params.profile };
  const note = { by: actorOf(caller), action: route.audit.action, detail, ...subject };
  return new AuditLog(service.stores.storage).record(note, (amendAudit) => route.handle({ ...call, amendAudit }));
}

function runOf({ service, params }: Target): Promise<RunItem> {
  return new RunStore(service.stores.storage, params.id ?? '').run();
}
