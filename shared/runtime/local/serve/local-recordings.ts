// Drafts and saves what a person records: a new workflow under `record`, or a new node under `serve`.
import fs from 'node:fs';
import path from 'node:path';
import { writeInto } from '../../../authoring/write-files.ts';
import { draftOf, type Drafted, type Job } from '../../../authoring/recorded/draft.ts';
import { columnsOfItem, type Sheet } from '../../../authoring/recorded/row.ts';
import { loadRunnable } from '../../../authoring/runnable.ts';
import type { RecordingBody, RecordingDraft } from '../../../contract/recording.ts';
import { Serial } from '../../../core/async.ts';
import { ConflictError, errorCode, InputError } from '../../../core/errors.ts';
import { isObject, own } from '../../../core/json.ts';
import { limits } from '../../../core/limits.ts';
import { readCredential } from '../../../credentials/credential.ts';
import { selectorProblem } from '../../../playwright/host/server.ts';
import type { Recordings } from '../../../runs/service.ts';
import { OnceKeys } from '../../../storage/once.ts';
import { isOpen } from '../../../storage/questions.ts';
import type { RunStore } from '../../../storage/run-store.ts';
import { takenPathIn, workflowNameOf } from '../../../workflow/bundle/folder.ts';
import { findNode } from '../../../workflow/model/graph.ts';
import { validateFolder } from '../../../workflow/validate/load.ts';
import { validate } from '../../../workflow/validate/validate.ts';
import type { Home } from '../home.ts';
import { RecordingLog } from './recording-log.ts';
import type { WorkflowFolders } from './workflow-folders.ts';

export interface NewWorkflow {
  folder: string;
  url: string;
  sheet: Sheet | undefined;
  profile: string | undefined;
  /** Where its credentials and keys go. The run that holds the page is kept apart, and is thrown away. */
  home: Home;
  commandFor(inputs: string[]): string;
  write(files: Record<string, string>): void;
  onSaved(draft: RecordingDraft): void;
}

interface Worked {
  draft: RecordingDraft;
  job: Job;
  drafted: Drafted;
}

export class LocalRecordings implements Recordings {
  readonly #home: Home;
  readonly #folders: WorkflowFolders;
  readonly #fresh: NewWorkflow | undefined;
  readonly #logs = new Map<string, RecordingLog>();
  readonly #saved = new WeakSet<RecordingLog>();
  readonly #saves = new Serial();

  constructor(home: Home, folders: WorkflowFolders, fresh?: NewWorkflow) {
    this.#home = home;
    this.#folders = folders;
    this.#fresh = fresh;
  }

  async draft(store: RunStore, body: RecordingBody): Promise<RecordingDraft> {
    return (await this.#work(store, body)).draft;
  }

  save(store: RunStore, body: RecordingBody): Promise<RecordingDraft> {
    return this.#saves.run(async () => {
      if (body.checkpoint === undefined) throw new InputError('Saving needs a checkpoint, so that no step is missed.');
      const worked = await this.#work(store, body);
      const [{ draft }, log] = [worked, this.#logs.get(body.questionId)];
      if (!log || this.#saved.has(log)) throw new ConflictError('This recording has been saved already.');
      if (draft.problems.length > 0) throw new ConflictError(draft.problems.join('\n'));
      await this.#write(store, worked).catch((cause: unknown) => {
        if (!errorCode(cause)) throw cause;
        throw new ConflictError(
          `Cannot write to ${draft.folder}. Mend that, and save again. (${(cause as Error).message})`,
          { cause },
        );
      });
      this.#saved.add(log);
      this.#fresh?.onSaved(draft);
      return draft;
    });
  }

  /** The files come last, so that no workflow exists without its credentials, or could send the recorded row again. */
  async #write(store: RunStore, { draft: { folder, files }, job, drafted }: Worked): Promise<void> {
    const { profiles, storage } = this.#fresh?.home ?? this.#home;
    for (const [key, credential] of Object.entries(drafted.credentials))
      await profiles.set(job.profile, key, readCredential(credential));
    if (!('url' in job.target)) return writeInto(folder, files);

    if (drafted.sentRow) {
      const { key, node, isConfirmed, result } = drafted.sentRow;
      const [keys, owner] = [new OnceKeys(storage, job.target.id), `${store.id}/recording`];
      const other = await keys.take(key, { owner, runId: store.id, node }, async () => true);
      if (!other && isConfirmed) await keys.settle(key, owner, 'done', result);
    }
    this.#fresh?.write(files);
  }

  async #work(run: RunStore, { questionId, plan, checkpoint }: RecordingBody): Promise<Worked> {
    const found = (await run.questions.query()).find(({ item }) => item.id === questionId);
    if (!found?.item.takeover || !isOpen(found.item)) {
      this.#logs.delete(questionId);
      throw new ConflictError(`The run ${run.id} is not waiting for a person: it has gone on, or its page is gone.`);
    }
    const store = run.ofFlow(found.sort);
    const log = this.#logs.get(questionId) ?? new RecordingLog(store, questionId);
    this.#logs.set(questionId, log);
    for (const old of [...this.#logs.keys()].slice(0, -limits.servedPages)) this.#logs.delete(old);

    const steps = await log.steps(this.#home.cipher, checkpoint);
    const { folder, ...setting } = await (this.#fresh ? newWorkflowJob(this.#fresh) : this.#newNodeJob(store, log));
    const job = { ...setting, steps };
    const drafted = draftOf(job, plan, checkpoint !== undefined);
    const { credentials: _secret, sentRow: _row, newInputs, ...shown } = drafted;
    const command = this.#fresh?.commandFor(newInputs) ?? '';
    const problems = [...shown.problems, ...problemsOfFiles(folder, job, shown.files)];
    return { job, drafted, draft: { ...shown, problems, folder, command } };
  }

  async #newNodeJob(store: RunStore, { start, lastStep }: RecordingLog): Promise<Setting> {
    const [run, { node }] = [await store.run(), await store.flow()];
    const folder = this.#folders.folderOf(run.workflow);
    const { workflow, bundle } = this.#folders.get(run.workflow);
    const [before, inputs] = [findNode(workflow, node).key, own(start?.data, 'inputs')];
    const isFromThere = lastStep?.to === before && workflow.nodes.get(lastStep.node)?.type !== 'batch';
    const given = run.profile ?? workflow.profile;
    const profile = given ?? profileNameFor(workflow.name);
    return {
      folder,
      target: { bundle, workflow, before, cameFrom: isFromThere ? lastStep : undefined },
      columns: columnsOfItem(own(start?.data, 'item')),
      inputs: isObject(inputs) ? inputs : {},
      profile,
      credentials: { ...(await this.#home.credentialsOf(undefined)), ...(await this.#home.profiles.get(profile)) },
      namesProfile: given === undefined,
    };
  }
}

type Setting = Omit<Job, 'steps'> & { folder: string };

async function newWorkflowJob({ folder, url, sheet, home, profile: given }: NewWorkflow): Promise<Setting> {
  const id = workflowNameOf(folder);
  const profile = given ?? profileNameFor(id);
  const credentials = (await home.profiles.get(profile)) ?? {};
  const target = { id, url, file: sheet?.name };
  return { folder, target, columns: sheet?.columns ?? [], inputs: {}, profile, credentials, namesProfile: true };
}

function profileNameFor(workflow: string): string {
  const plain = workflow
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^\w.-]+/g, '-');
  return plain.replace(/^[\W_]+/, '').slice(0, limits.nameLength) || 'recorded';
}

/** Nothing is written over a file that exists, and nothing that would not run. */
function problemsOfFiles(folder: string, { target }: Job, files: Record<string, string>): string[] {
  if (Object.keys(files).length === 0) return [];
  const scripts = Object.keys(files).filter((file) => file.startsWith('shared/'));
  const taken =
    'url' in target
      ? takenPathIn(folder)
      : scripts.map((file) => path.join(folder, file)).find((file) => fs.lstatSync(file, { throwIfNoEntry: false }));
  if (taken) return [`${taken} exists already, and is not replaced. Move it away, and save again.`];
  const contents = new Map(Object.entries(files).map(([file, text]) => [file, Buffer.from(text)]));
  const known = 'url' in target ? [] : loadRunnable(folder).problems.map(({ message }) => message);
  const { problems } =
    'url' in target
      ? validate({ name: target.id, files: contents }, { selectorProblem })
      : validateFolder(folder, { selectorProblem }, files);
  return problems
    .filter(({ severity, message }) => severity !== 'warning' && !known.includes(message))
    .map(({ file, message }) => `${file} would not be valid: ${message}`);
}
