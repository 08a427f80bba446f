import type { NodeSettings, ScriptProposal } from '../contract/api.ts';
import type { RecordingBody, RecordingDraft } from '../contract/recording.ts';
import type { EditResult, NewWorkflowBody, SourceEdit } from '../contract/source.ts';
import type { Restored } from '../contract/versions.ts';
import type { Upload } from '../storage/files.ts';
import type { FlowItem } from '../storage/flow-items.ts';
import type { RunStore } from '../storage/run-store.ts';
import type { Bundle } from '../workflow/bundle/bundle.ts';
import type { Problem } from '../workflow/parse/problems.ts';
import type { BucketPrefix } from '../workflow/triggers/read.ts';
import type { ResumeRequest } from './lifecycle/resume.ts';
import type { Starter, StartRequest } from './lifecycle/start.ts';
import type { Answer } from './questions/answer.ts';
import type { Runtime } from './runtime.ts';

/** A runtime that executes runs in the background, so that callers need not wait: a stack, or `serve`. */
export interface Service extends Runtime {
  readonly objects: Objects;
  /** Absent where the workflows' files cannot be changed. */
  readonly editor?: Editor;
  readonly recordings?: Recordings;
  workflowNames(): Promise<string[]>;
  bundleOf(workflow: string): Promise<Bundle>;
  start(bundle: Bundle, request: StartRequest): Promise<RunStore>;
  resume(store: RunStore, request: ResumeRequest): Promise<void>;
  /** Starts a run of the failed and pending items of `store`, with the workflow as it is now. */
  retry(store: RunStore, starter: Starter): Promise<RunStore>;
  answer(store: RunStore, request: Answer): Promise<void>;
  /** A person has come to a flow's page. A stack keeps no runner at a remote page until then. */
  wakeForPerson?(flow: FlowItem): Promise<void>;
}

/** The files that triggers name. */
export interface Objects {
  /** Returns undefined if the object is gone, or no longer matches `etag`. */
  find(bucket: string | undefined, key: string, etag: string | undefined): Promise<Upload | undefined>;
  list(place: BucketPrefix): Promise<Upload[]>;
}

/** Short-lived URLs that let a caller upload or download a blob directly, without an API key. */
export interface Links {
  forUpload(blobKey: string, size: number): Promise<{ url: string; headers: Record<string, string> }>;
  /** The blob is served as an attachment with this name. */
  forDownload(blobKey: string, name: string): Promise<string>;
}

/** Turns what a person does on a run's page into a workflow's files. */
export interface Recordings {
  draft(store: RunStore, body: RecordingBody): Promise<RecordingDraft>;
  save(store: RunStore, body: RecordingBody): Promise<RecordingDraft>;
}

/** Edits a workflow's files. */
export interface Editor {
  create(workflow: NewWorkflowBody): void;
  /** The workflow's files and their problems, whether or not it can run. */
  inspect(workflow: string): { bundle: Bundle; problems: Problem[] };
  /** `check` writes nothing. Only with `force` may the edits stop a workflow that can run now. */
  edit(workflow: string, edits: SourceEdit[], mode: 'check' | 'save' | 'force'): EditResult;
  /** Returns the warnings that the change causes. If it would cause an error, nothing is written. */
  changeNode(workflow: string, node: string, revision: string, changes: Partial<NodeSettings>): string[];
  proposeScript(workflow: string, node: string): Promise<ScriptProposal>;
  /** `diff` is the proposal that the caller has seen. */
  attachScript(workflow: string, node: string, diff: string): Promise<void>;
  /** What the workflow's folder holds now, valid or not. */
  filesOf(workflow: string): Bundle;
  restore(workflow: string, version: Bundle): Promise<Restored>;
}
