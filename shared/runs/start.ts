import { randomBytes, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { asError, InputError } from '../core/errors.ts';
import { jsonBytes, type JsonObject } from '../core/json.ts';
import { formatBytes, formatCount, limits } from '../core/limits.ts';
import { suggest } from '../core/text.ts';
import { Secrets } from '../credentials/secrets.ts';
import { writeRequest } from '../engine/request.ts';
import type { RunServices } from '../engine/services.ts';
import { draftOf, type Draft } from '../storage/agents.ts';
import type { Entry } from '../storage/files.ts';
import { RunStore } from '../storage/run-store.ts';
import { saveVersion } from '../storage/versions.ts';
import { safeFileName } from '../system/files/paths.ts';
import type { Bundle } from '../workflow/bundle.ts';
import type { Workflow } from '../workflow/graph.ts';
import { applySchema } from '../workflow/inputs.ts';
import { mismatches, type Mismatch } from '../workflow/user-schema.ts';

export interface StartRequest {
  inputs: JsonObject;
  /** Paths of local files. */
  uploads: string[];
  cookies: Record<string, string>;
  profile?: string | undefined;
  message?: string | undefined;
  entry?: string | undefined;
  userId?: string | undefined;
  userEmail?: string | undefined;
  /** What the driver wants to remember for a resume. */
  driver?: JsonObject;
  /** In a stack the id is chosen first, because the run's execution is named for it. */
  id?: string;
  execution?: string;
}

export class InvalidInputsError extends InputError {
  readonly mismatches: Mismatch[];

  constructor(found: Mismatch[]) {
    super(found.map(describeInput).join('\n'));
    this.mismatches = found;
  }
}

export function describeInput({ path, message }: Mismatch): string {
  return path.length > 0 ? `The input "${path.join('.')}" ${message}.` : `The inputs ${message}.`;
}

/** Checks the request and stores a run that is ready for its first step. A refused request stores nothing. */
export async function createRun(
  services: RunServices,
  bundle: Bundle,
  workflow: Workflow,
  request: StartRequest,
): Promise<RunStore> {
  const { storage, cipher } = services;
  const profile = request.profile ?? workflow.profile;
  const tokenKey = randomBytes(32).toString('base64url');
  const secrets = new Secrets(tokenKey, await services.credentialsOf(profile));
  const inputs = checkInputs(workflow, request.inputs, secrets);
  const uploads = checkUploads(request.uploads);
  const start = startOf(workflow, request.entry);

  const { id = randomUUID(), execution } = request;
  const store = new RunStore(storage, id);
  const session = {
    sessionID: randomUUID(),
    requestID: id,
    userID: request.userId ?? '',
    userEmail: request.userEmail ?? '',
  };
  const prompts = request.message === undefined ? [] : [promptOf(secrets.mask(request.message), workflow, session)];
  await store.agents.publish(await store.agents.prepare(prompts));
  await store.folder('uploads').apply(uploads);
  await store.create(
    {
      id,
      workflow: workflow.name,
      version: await saveVersion(storage.blobs, bundle),
      profile,
      rootAgent: workflow.rootAgent,
      status: 'running',
      createdAt: new Date().toISOString(),
      request: await writeRequest(store, cipher, { inputs, cookies: request.cookies, session, tokenKey }),
      shown: await store.values.write({ inputs: secrets.mask(inputs), message: secrets.mask(request.message ?? null) }),
      driver: request.driver && (await store.values.write(request.driver)),
    },
    { seq: 0, node: start, budgetSeq: 0, spentMs: 0, page: 'blank', execution },
  );
  return store;
}

function startOf({ entries, start }: Workflow, entry: string | undefined): string {
  const node = entry === undefined ? start : entries.get(entry.normalize('NFC'));
  if (node !== undefined) return node;
  if (entry !== undefined) throw new InputError(`There is no entry "${entry}". ${suggest(entry, entries.keys())}`);
  throw new InputError(`This project has several entries. Choose one with --entry: ${[...entries.keys()].join(', ')}.`);
}

function promptOf(
  prompt: string,
  { rootAgent }: Workflow,
  { sessionID, requestID }: { sessionID: string; requestID: string },
): Draft {
  try {
    return draftOf('prompt', {
      agentID: rootAgent,
      sessionID,
      requestID,
      prompt,
      role: 'user',
      agentChat: true,
      timestamp: Date.now(),
    });
  } catch (cause) {
    throw new InputError(`The message is too long. ${asError(cause).message}`, { cause });
  }
}

function checkInputs(workflow: Workflow, given: JsonObject, secrets: Secrets): JsonObject {
  const inputs = applySchema(workflow.inputs, given);
  if (jsonBytes(inputs) > limits.dictionaryBytes) {
    const limit = `${formatCount(limits.dictionaryBytes)} bytes of JSON`;
    throw new InputError(
      `The inputs are over the limit of ${limit}, which the dictionary holds. Give large data as an upload.`,
    );
  }
  const found = workflow.inputs ? mismatches(workflow.inputs, inputs) : [];
  if (found.length > 0)
    throw new InvalidInputsError(found.map(({ path, message }) => ({ path, message: secrets.mask(message) })));
  return inputs;
}

function checkUploads(files: string[]): Map<string, Entry & { file: string }> {
  const uploads = new Map<string, Entry & { file: string }>();
  let bytes = 0;
  for (const file of files) {
    const { size, mtimeMs } = statUpload(file);
    const name = safeFileName(path.basename(file));
    if (uploads.has(`/${name}`)) throw new InputError(`Two uploads have the name "${name}". Rename one.`);
    uploads.set(`/${name}`, { kind: 'file', size, modified: Math.round(mtimeMs), file });
    if ((bytes += size) > limits.folderBytes.uploads) {
      throw new InputError(
        `With ${file}, the uploads pass their limit of ${formatBytes(limits.folderBytes.uploads)}. Split the work into more runs.`,
      );
    }
  }
  return uploads;
}

function statUpload(file: string): fs.Stats {
  try {
    fs.accessSync(file, fs.constants.R_OK);
  } catch (cause) {
    throw new InputError(`Cannot read the upload ${file}. Check its path. (${asError(cause).message})`, { cause });
  }
  const stats = fs.statSync(file);
  if (stats.isFile()) return stats;
  throw new InputError(`The upload ${file} is not a file. Name each file by itself.`);
}
