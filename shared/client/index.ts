// The entry point of `stepwright/client`. It depends only on `fetch`.
import { ApiError } from './http.ts';
import { credentialsPath, filePath, nodePath, runPath, versionPath, workflowPath } from './paths.ts';
import { json, Requests } from './requests.ts';
import type { KeyedAnswer, FileLink, QuestionPicture, UploadLink } from '../contract/api.ts';
import type {
  Access,
  AuditAction,
  AuditEntry,
  CredentialBody,
  CredentialSummary,
  EditResult,
  InputBody,
  Item,
  ItemRecord,
  LiveFlow,
  LiveScreen,
  NewWorkflowBody,
  NodeDetails,
  NodeSettings,
  NodeStats,
  OnceKey,
  ProfileSummary,
  RecordingBody,
  RecordingDraft,
  Restored,
  ResumeBody,
  ResumePoint,
  Run,
  RunEvent,
  RunFile,
  RunInputs,
  RunSummary,
  ScriptProposal,
  Settlement,
  SourceEdit,
  SourceFile,
  StepEvidence,
  Version,
  VersionDiff,
  Workflow,
  WorkflowSource,
} from './api-types.ts';
import type {
  ClientOptions,
  ItemFilter,
  Json,
  JsonObject,
  RunFilter,
  StartOptions,
  Upload,
  WaitOptions,
} from './types.ts';

export { ApiError };
export type * from './api-types.ts';
export type * from './types.ts';

const wait = 25;

export class Client {
  readonly #api: Requests;

  constructor(options: ClientOptions) {
    if (!URL.canParse(options.url) || !options.key) throw new TypeError('A Client needs the url of the API and a key.');
    this.#api = new Requests(options);
  }

  /** Uploads the files, starts a run and waits for it. A failed run is returned with `ok` false, and not thrown. */
  async run(workflow: string, { onQuestion, ...options }: StartOptions & WaitOptions = {}): Promise<Run> {
    return this.wait((await this.start(workflow, options)).id, { onQuestion });
  }

  async start(
    workflow: string,
    { uploads = [], idempotencyKey = crypto.randomUUID(), ...rest }: StartOptions = {},
  ): Promise<Run> {
    const ids: string[] = [];
    for (const upload of uploads) ids.push(typeof upload === 'string' ? upload : await this.upload(upload));
    const path = workflowPath(workflow, '/runs');
    return this.#api.record(
      await this.#api.call('POST', path, {
        body: { ...rest, uploads: ids },
        canRepeat: true,
        headers: { 'idempotency-key': idempotencyKey },
      }),
    );
  }

  /** Waits until the run ends, or until it asks a question and there is no `onQuestion`. */
  async wait(id: string, { onQuestion }: WaitOptions = {}): Promise<Run> {
    for (;;) {
      const run = await this.#api.record(await this.#api.call('GET', runPath(id), { query: { wait } }));
      if (run.ok !== null || (run.status === 'waiting' && !onQuestion)) return run;
      const [question] = run.questions;
      if (!question || !onQuestion) continue;
      await this.answer(id, await onQuestion(question), question.id).catch((error: unknown) => {
        // A 409 means that someone else answered or the question expired. The next poll shows which.
        if (!(error instanceof ApiError && error.status === 409)) throw error;
      });
    }
  }

  async get(id: string): Promise<Run> {
    return this.#api.record(await this.#api.call('GET', runPath(id)));
  }

  /** `holder` is that of the person who has the page, if the question has a takeover. */
  async answer(id: string, answer: Json, questionId?: string, holder?: string): Promise<Run> {
    return this.#api.record(
      await this.#api.call('POST', runPath(id, '/answer'), { body: { answer, questionId, holder } }),
    );
  }

  /** Returns a PNG in base64. */
  async questionPicture(id: string, questionId: string): Promise<string> {
    const path = runPath(id, `/questions/${encodeURIComponent(questionId)}/picture`);
    return (await json<QuestionPicture>(this.#api.call('GET', path))).png;
  }

  /** The run's flows that can be watched now. */
  async liveFlows(id: string): Promise<LiveFlow[]> {
    return (await json<{ items: LiveFlow[] }>(this.#api.call('GET', runPath(id, '/live')))).items;
  }

  /** What a flow's page shows. Given the `revision` of the last screen, or '' for none, it waits a while for another. */
  screen(id: string, flow = 'root', after?: string): Promise<LiveScreen> {
    return json(this.#api.call('GET', runPath(id, `/live/${encodeURIComponent(flow)}`), { query: { after } }));
  }

  /** Has a flow hand its page to a person before its next step. */
  async pause(id: string, options: { flow?: string; withdraw?: boolean } = {}): Promise<void> {
    await this.#api.call('POST', runPath(id, '/takeover'), { body: options, canRepeat: true });
  }

  async sendInput(id: string, body: InputBody): Promise<void> {
    await this.#api.call('POST', runPath(id, '/takeover/input'), { body, canRepeat: true });
  }

  async giveUp(id: string, questionId: string, holder?: string): Promise<Run> {
    return this.#api.record(
      await this.#api.call('POST', runPath(id, '/takeover/give-up'), { body: { questionId, holder } }),
    );
  }

  /** `draftRecording` and `saveRecording` work only against `stepwright record` and `stepwright serve`. */
  draftRecording(id: string, body: RecordingBody): Promise<RecordingDraft> {
    return json(this.#api.call('POST', runPath(id, '/recording'), { body, canRepeat: true }));
  }

  saveRecording(id: string, body: RecordingBody): Promise<RecordingDraft> {
    return json(this.#api.call('POST', runPath(id, '/recording/save'), { body }));
  }

  /** Returns the id of the run that received the answer, or null if it is kept for a question not yet asked. */
  async answerByKey(key: string, answer: Json): Promise<string | null> {
    const response = this.#api.call('POST', '/answers/-', { query: { key }, body: { answer } });
    return (await json<KeyedAnswer>(response)).runId;
  }

  async cancel(id: string): Promise<Run> {
    return this.#api.record(await this.#api.call('POST', runPath(id, '/cancel'), { query: { wait }, canRepeat: true }));
  }

  async resume(id: string, options: ResumeBody = {}): Promise<Run> {
    return this.#api.record(await this.#api.call('POST', runPath(id, '/resume'), { body: options }));
  }

  /** What the run was started with. `start` takes the ids of its uploads. */
  inputs(id: string): Promise<RunInputs> {
    return json(this.#api.call('GET', runPath(id, '/inputs')));
  }

  /** Where the run would go on, and which nodes have already acted. */
  resumePoint(id: string): Promise<ResumePoint> {
    return json(this.#api.call('GET', runPath(id, '/resume')));
  }

  /** Starts a linked run of the run's failed and pending items, and returns the new run. */
  async retry(id: string): Promise<Run> {
    return this.#api.record(await this.#api.call('POST', runPath(id, '/retry')));
  }

  /** Yields the items of the run's batches, in the order of their rows. */
  items(id: string, filter: ItemFilter = {}): AsyncGenerator<Item> {
    return this.#api.list(runPath(id, '/items'), { ...filter, limit: 200 });
  }

  item(id: string, index: number): Promise<ItemRecord> {
    return json(this.#api.call('GET', runPath(id, `/items/${index}`)));
  }

  /** Settles an unknown item: `done` if the site has it, and `free` if it does not. */
  settleItem(id: string, index: number, as: Settlement): Promise<ItemRecord> {
    return json(this.#api.call('POST', runPath(id, `/items/${index}/settle`), { body: { as } }));
  }

  onceKeys(workflow: string, filter: { state?: OnceKey['state'] } = {}): AsyncGenerator<OnceKey> {
    return this.#api.list(workflowPath(workflow, '/once'), { ...filter, limit: 1000 });
  }

  /** Marks a once key as done, or frees it. The unknown items that have the key follow. */
  async settleKey(workflow: string, key: string, as: Settlement): Promise<void> {
    await this.#api.call('POST', workflowPath(workflow, '/once/settle'), { body: { key, as } });
  }

  async delete(id: string): Promise<void> {
    await this.#api.call('DELETE', runPath(id));
  }

  /** Uploads a file, and returns the id to pass in a run's `uploads`. */
  async upload({ name, content }: Upload): Promise<string> {
    const blob = new Blob([content as BlobPart]);
    const created = this.#api.call('POST', '/uploads', { body: { name, size: blob.size }, canRepeat: true });
    const { id, url, headers } = await json<UploadLink>(created);
    await (await this.#api.follow(url, { method: 'PUT', headers, body: blob })).body?.cancel();
    return id;
  }

  /** Fetches a file from the run's `downloads/`. Read it with `bytes()`, `text()` or `body`. */
  download(id: string, path: string): Promise<Response> {
    return this.#api.call('GET', filePath(id, path));
  }

  /** Returns a short-lived URL for a file in the run's `downloads/`. The URL needs no API key. */
  async fileUrl(id: string, path: string): Promise<string> {
    return (await json<FileLink>(this.#api.call('GET', filePath(id, path), { query: { redirect: 'false' } }))).url;
  }

  /** Yields what was kept of the run's browser steps, or of one item's. `limit` is how many are fetched at a time. */
  evidence(
    id: string,
    filter: { item?: number; order?: 'oldest' | 'newest'; from?: string; limit?: number } = {},
  ): AsyncGenerator<StepEvidence> {
    return this.#api.list(runPath(id, '/evidence'), filter);
  }

  /** Returns a short-lived URL for a step's `picture` or `trace`. The URL needs no API key. A trace is not masked. */
  async evidenceUrl(id: string, file: string): Promise<string> {
    const path = runPath(id, `/evidence/${encodeURIComponent(file)}`);
    return (await json<FileLink>(this.#api.call('GET', path, { query: { redirect: 'false' } }))).url;
  }

  /** Yields the run's events as they happen, until the run ends. */
  events(id: string, filter: { after?: number; type?: string } = {}): AsyncGenerator<RunEvent> {
    return this.#api.list(runPath(id, '/events'), { ...filter, wait, limit: 1000 });
  }

  runs(filter: RunFilter = {}): AsyncGenerator<RunSummary> {
    return this.#api.list('/runs', { ...filter });
  }

  files(id: string): AsyncGenerator<RunFile> {
    return this.#api.list(runPath(id, '/files'), {});
  }

  workflows(): AsyncGenerator<Workflow> {
    return this.#api.list('/workflows', {});
  }

  workflow(name: string): Promise<Workflow> {
    return json(this.#api.call('GET', workflowPath(name)));
  }

  /** Returns statistics for each node that the workflow's recent runs visited. */
  async stats(workflow: string): Promise<NodeStats[]> {
    return (await json<{ items: NodeStats[] }>(this.#api.call('GET', workflowPath(workflow, '/stats')))).items;
  }

  /** Yields a workflow's versions, newest first. */
  versions(workflow: string): AsyncGenerator<Version> {
    return this.#api.list(workflowPath(workflow, '/versions'), {});
  }

  /** The workflow as it was in a version. A version is named by its id, the start of that, or "current". */
  version(workflow: string, version: string): Promise<Workflow> {
    return json(this.#api.call('GET', versionPath(workflow, version)));
  }

  compareVersions(workflow: string, from: string, to = 'current'): Promise<VersionDiff> {
    return json(this.#api.call('GET', versionPath(workflow, from, '/diff'), { query: { to } }));
  }

  /** Returns a short-lived URL for a ZIP file of the version's folder. The URL needs no API key. */
  async versionUrl(workflow: string, version: string): Promise<string> {
    const path = versionPath(workflow, version, '/files');
    return (await json<FileLink>(this.#api.call('GET', path, { query: { redirect: 'false' } }))).url;
  }

  /** It works only against `stepwright serve`. */
  restoreVersion(workflow: string, version: string): Promise<Restored> {
    return json(this.#api.call('POST', versionPath(workflow, version, '/restore')));
  }

  /** The JSON Schema of a workflow file. */
  workflowSchema(): Promise<JsonObject> {
    return json(this.#api.call('GET', '/workflow-schema'));
  }

  /** The workflow as it is written, with its problems. */
  source(workflow: string): Promise<WorkflowSource> {
    return json(this.#api.call('GET', workflowPath(workflow, '/source')));
  }

  sourceFile(workflow: string, path: string): Promise<SourceFile> {
    return json(this.#api.call('GET', workflowPath(workflow, '/source/file'), { query: { path } }));
  }

  /** `createWorkflow`, `edit`, `checkEdits` and `retryStep` work only against `stepwright serve`. */
  async createWorkflow(body: NewWorkflowBody): Promise<void> {
    await this.#api.call('POST', '/workflows', { body });
  }

  /** Makes all of the edits or none. Without `force`, edits that would stop the workflow from running get a 422. */
  edit(workflow: string, edits: SourceEdit[], options: { force?: boolean } = {}): Promise<EditResult> {
    return json(this.#api.call('PATCH', workflowPath(workflow, '/source'), { body: { edits, ...options } }));
  }

  /** Returns what `edit` would, and writes nothing. */
  checkEdits(workflow: string, edits: SourceEdit[]): Promise<EditResult> {
    return json(this.#api.call('POST', workflowPath(workflow, '/source/check'), { body: { edits }, canRepeat: true }));
  }

  /** Ends a takeover by running its step, and the rest of the run, with the workflow as it is now. */
  async retryStep(id: string, questionId: string, holder?: string): Promise<Run> {
    return this.#api.record(
      await this.#api.call('POST', runPath(id, '/takeover/retry'), { body: { questionId, holder } }),
    );
  }

  node(workflow: string, key: string): Promise<NodeDetails> {
    return json(this.#api.call('GET', nodePath(workflow, key)));
  }

  /** `changeNode`, `proposeScript` and `attachScript` work only against `stepwright serve`. */
  changeNode(
    workflow: string,
    key: string,
    changes: Partial<NodeSettings> & { revision: string },
  ): Promise<NodeDetails> {
    return json(this.#api.call('PATCH', nodePath(workflow, key), { body: changes }));
  }

  proposeScript(workflow: string, key: string): Promise<ScriptProposal> {
    return json(this.#api.call('GET', nodePath(workflow, key, '/script')));
  }

  attachScript(workflow: string, key: string, { diff }: ScriptProposal): Promise<NodeDetails> {
    return json(this.#api.call('POST', nodePath(workflow, key, '/script'), { body: { diff } }));
  }

  /** The name, role and limits of this client's key, and what it may do. */
  access(): Promise<Access> {
    return json(this.#api.call('GET', '/me'));
  }

  /** Yields the profiles that this key may use. */
  profiles(): AsyncGenerator<ProfileSummary> {
    return this.#api.list('/profiles', { limit: 1000 });
  }

  /** The keys of a profile's credentials. No call returns a value. */
  async credentials(profile: string): Promise<CredentialSummary[]> {
    return (await json<{ items: CredentialSummary[] }>(this.#api.call('GET', credentialsPath(profile)))).items;
  }

  async setCredential(profile: string, key: string, credential: CredentialBody): Promise<void> {
    await this.#api.call('PUT', credentialsPath(profile, key), { body: credential });
  }

  async removeCredential(profile: string, key: string): Promise<void> {
    await this.#api.call('DELETE', credentialsPath(profile, key));
  }

  /** Yields the audit log, newest first. */
  audit(filter: { action?: AuditAction; workflow?: string; run?: string } = {}): AsyncGenerator<AuditEntry> {
    return this.#api.list('/audit', filter);
  }
}
