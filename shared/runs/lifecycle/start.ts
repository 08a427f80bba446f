import { randomBytes, randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { serviceNamed } from '../../browser/providers/remote/names.ts';
import type { StartBody } from '../../contract/api.ts';
import {
  errorAt,
  type ClosingSettings,
  type Ending,
  type ItemTally,
  type RunItem,
  type RunRequest,
} from '../../contract/stored-run.ts';
import { aboutField, asError, ConflictError, InputError } from '../../core/errors.ts';
import { isDeeperThan, jsonBytes, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { cutText, suggest } from '../../core/text.ts';
import { Secrets } from '../../credentials/secrets.ts';
import { EventLog } from '../../engine/state/event-log.ts';
import { writeRequest } from '../../engine/state/request.ts';
import { statusAtStart } from '../../engine/state/run-status.ts';
import type { RunServices } from '../../engine/state/services.ts';
import { newFlowAt } from '../../engine/state/transitions.ts';
import { draftOf, type AgentEntry, type Draft } from '../../storage/agent-entries.ts';
import { claimOf, idFrom, type Claim } from '../../storage/claims.ts';
import type { Upload } from '../../storage/files.ts';
import type { Storage } from '../../storage/ports.ts';
import { RunStore } from '../../storage/run-store.ts';
import { digest, isNew } from '../../storage/table.ts';
import { idOf } from '../../storage/values.ts';
import { saveVersion } from '../../storage/versions.ts';
import type { Bundle } from '../../workflow/bundle/bundle.ts';
import { expandName } from '../../workflow/expressions/templates.ts';
import { ambiguousAgentMessage } from '../../workflow/keen/root-agent.ts';
import type { Workflow } from '../../workflow/model/graph.ts';
import { checkUploads } from '../artifacts/uploads.ts';
import { joinLock, newTicket } from '../queue/lock.ts';
import { checkInputs } from './inputs.ts';

/** Who starts a run, and which profiles they may use. */
export type Starter = Pick<RunItem, 'startedBy' | 'limitedTo'>;

export interface StartRequest extends Omit<StartBody, 'uploads'>, Starter {
  inputs: JsonObject;
  cookies: Record<string, string>;
  /** A string is the path of a local file. A function is called only if the run is new. */
  uploads: string[] | (() => Promise<Upload[]>);
  /** Options that the runtime stores with the run, and reads again when it continues the run. */
  driver?: JsonObject;
  id?: string | undefined;
  /** Makes the request idempotent: the same `id` and fingerprint return the same run. */
  fingerprint?: string | undefined;
  /** No caller would see an error, so an invalid request is stored as a failed run. */
  isUnattended?: boolean;
  /** The ARN of the execution that will run it, in a stack. */
  execution?: string;
  /** The run takes over items of the run `of`. `carry` stores them, once the request is known to be valid. */
  retry?: { of: string; carry(into: RunStore): Promise<ItemTally> };
}

interface CheckedRequest {
  secrets: Secrets;
  inputs: JsonObject;
  uploads: Upload[];
  start: string;
  rootAgent: string;
  lock?: string | undefined;
  failure?: Ending;
}

/** Validates the request, and stores a run that is ready for its first step. A rejected request stores nothing. */
export async function createRun(
  services: RunServices,
  bundle: Bundle,
  workflow: Workflow,
  request: StartRequest,
): Promise<RunStore> {
  const { storage, cipher } = services;
  const { id = randomUUID(), fingerprint, execution, cookies, message } = request;
  const store = new RunStore(storage, id);
  if (fingerprint !== undefined && (await findClaim(storage, id, fingerprint)) && (await store.findRun())) return store;

  const tokenKey = randomBytes(32).toString('base64url');
  const session: RunRequest['session'] = {
    sessionID: request.sessionId ?? idFrom(id, 'session'),
    requestID: id,
    userID: request.userId ?? '',
    userEmail: request.userEmail ?? '',
  };
  const { secrets, inputs, uploads, start, rootAgent, lock, failure } = await check(services, workflow, request, {
    tokenKey,
    session,
  });
  const promptAt = (timestamp: number): Draft[] => {
    const ids = { agentID: rootAgent, sessionID: secrets.mask(session.sessionID), requestID: id };
    return message === undefined ? [] : [rootPrompt({ ...ids, prompt: secrets.mask(message), timestamp })];
  };
  // This throws if the message is too long, before anything is stored.
  promptAt(store.clock.now());

  // Duplicate requests may race from here on. Each write is either identical for all of them, or the first wins.
  const createdAt = fingerprint === undefined ? store.clock.timestamp() : await claim(storage, id, fingerprint);
  await store.agents.publish(await store.agents.prepare(promptAt(Date.parse(createdAt))));
  await store.folder('uploads').stage(uploads);
  const carried = request.retry && { retryOf: request.retry.of, ...(await request.retry.carry(store)) };
  const kind = request.rehearse ? ({ isRehearsal: true } as const) : {};
  const event = { type: 'run.started', node: null, id, workflow: workflow.name, ...kind } as const;
  const started = await new EventLog(store).writeFirst(event, createdAt);
  const queued = lock === undefined ? undefined : { id: digest(lock), ticket: newTicket(store) };
  const forKeen = workflow.keen && { settings: request.settings, rootAgent };
  const sealed = await writeRequest(store, cipher, { inputs, cookies, session, tokenKey, ...forKeen });
  const run = await store.create(
    {
      id,
      workflow: workflow.name,
      version: await saveVersion(storage, bundle),
      profile: request.profile ?? workflow.profile,
      hasBranchProfiles: workflow.profiles.length > 0 || undefined,
      limitedTo: request.limitedTo,
      startedBy: request.startedBy,
      evidence: request.evidence,
      ...kind,
      rootAgent,
      ...(await settingsOf(store, workflow)),
      isInAStack: execution !== undefined,
      lock: queued,
      status: statusAtStart(queued),
      createdAt,
      request: sealed,
      shown: await writeShown(store, secrets, request, inputs),
      ...carried,
      driver: request.driver && (await store.values.write(request.driver)),
    },
    { ...newFlowAt(start), execution, ending: failure && (await store.values.write(failure)) },
  );
  if (sealed && idOf(sealed) !== (run.request && idOf(run.request))) await store.values.discard(sealed);
  await joinLock(services, run);
  if (started) services.onEvent?.(started);
  return store;
}

function writeShown(
  { values }: RunStore,
  secrets: Secrets,
  request: StartRequest,
  inputs: JsonObject,
): Promise<RunItem['shown']> {
  const { message = null, cookies, settings, sessionId, userId, userEmail } = request;
  const shown = { inputs: secrets.mask(inputs), message: secrets.mask(message) };
  const hasMore = Object.keys({ ...cookies, ...settings }).length > 0 || [sessionId, userId, userEmail].some(Boolean);
  return values.write({ ...shown, isWhole: !hasMore && isDeepStrictEqual(shown, { inputs, message }) });
}

export async function settingsOf({ values }: RunStore, workflow: Workflow): Promise<ClosingSettings> {
  const { webhooks, deliver, retentionMs } = workflow;
  return {
    webhooks: await values.writeList(webhooks),
    hasAFinally: workflow.finally !== undefined,
    deliver: deliver === undefined ? undefined : await values.write(deliver),
    retentionMs,
  };
}

async function check(
  services: RunServices,
  workflow: Workflow,
  request: StartRequest,
  { tokenKey, session }: Pick<RunRequest, 'tokenKey' | 'session'>,
): Promise<CheckedRequest> {
  let secrets = new Secrets(tokenKey, {});
  try {
    const credentials = await aboutField('profile', () => services.credentialsOf(request.profile ?? workflow.profile));
    secrets = new Secrets(tokenKey, credentials);
    const inputs = checkInputs(workflow, request.inputs, secrets);
    const given = Array.isArray(request.uploads) ? request.uploads : await request.uploads();
    const uploads = checkUploads(services.storage.blobs, given);
    const scopes = { variables: inputs, dictionary: inputs, session };
    const lock = workflow.lock && (await aboutField('inputs', () => expandName('lock', workflow.lock ?? '', scopes)));
    const start = await aboutField('entry', () => startOf(workflow, request.entry));
    checkSettings(workflow, request.settings);
    // A caller of a stack cannot read its addresses, so there the first step that needs the browser finds out.
    if (workflow.browser.use && services.browserAddresses)
      await serviceNamed(workflow.browser.use, services.browserAddresses);
    return { secrets, inputs, uploads, lock, start, rootAgent: rootAgentOf(workflow, start, request.message) };
  } catch (thrown) {
    if (!request.isUnattended || !(thrown instanceof InputError)) throw thrown;
    const start = workflow.start ?? '';
    const error = errorAt(start, 'InvalidInput', cutText(thrown.message, limits.errorTextBytes));
    const failure: Ending = { status: 'failed', reason: 'invalid_input', error };
    return { secrets, inputs: {}, uploads: [], start, rootAgent: workflow.rootAgent, failure };
  }
}

/** Claims the run's id, and returns the time of the first request that claimed it. */
async function claim(storage: Storage, id: string, fingerprint: string): Promise<string> {
  const createdAt = storage.clock.timestamp();
  await claimOf(storage, id).put('claim', { fingerprint, createdAt }, [isNew]);
  return (await findClaim(storage, id, fingerprint))?.createdAt ?? createdAt;
}

async function findClaim(storage: Storage, id: string, fingerprint: string): Promise<Claim | undefined> {
  const found = await claimOf(storage, id).get('claim');
  if (found?.wasDeleted)
    throw new ConflictError(
      `This request started the run ${id}, which has been deleted. For a new run, use a new Idempotency-Key.`,
    );
  if (!found || found.fingerprint === fingerprint) return found;
  throw new ConflictError(
    `This Idempotency-Key started the run ${id} with another request. Send the same request, or use a new key.`,
  );
}

function startOf({ entries, start }: Workflow, entry: string | undefined): string {
  const node = entry === undefined ? start : entries.get(entry.normalize('NFC'));
  if (node !== undefined) return node;
  if (entry !== undefined) throw new InputError(`There is no entry "${entry}". ${suggest(entry, entries.keys())}`);
  throw new InputError(`This project has several entries. Choose one with --entry: ${[...entries.keys()].join(', ')}.`);
}

function checkSettings({ keen }: Workflow, settings: JsonObject = {}): void {
  if (!keen && Object.keys(settings).length > 0)
    throw new InputError('Only a Keen project has settings. Pass these values as inputs.', { field: 'settings' });
  if (jsonBytes(settings) > limits.dictionaryBytes || isDeeperThan(limits.valueDepth, settings))
    throw new InputError('The settings are larger or deeper than a dictionary may be.', { field: 'settings' });
}

/** A message for the wrong agent would never be read, so it is refused if the agent is in doubt. */
function rootAgentOf({ keen, rootAgent }: Workflow, start: string, message: string | undefined): string {
  const [first = rootAgent, ...others] = keen?.rootAgents.get(start) ?? [];
  if (others.length === 0 || message === undefined) return first;
  throw new InputError(ambiguousAgentMessage([first, ...others]), { field: 'message' });
}

function rootPrompt(entry: AgentEntry): Draft {
  try {
    return draftOf('prompt', { ...entry, role: 'user', agentChat: true }, '0');
  } catch (cause) {
    throw new InputError(`The message is too long. ${asError(cause).message}`, { cause, field: 'message' });
  }
}
