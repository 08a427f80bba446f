import type { AnswerBody, NodeSettings, ScriptProposal } from '../contract/api.ts';
import type { Upload } from '../storage/files.ts';
import type { RunStore } from '../storage/run-store.ts';
import type { Bundle } from '../workflow/bundle/bundle.ts';
import type { BucketPrefix } from '../workflow/triggers/read.ts';
import type { ResumeRequest } from './lifecycle/resume.ts';
import type { StartRequest } from './lifecycle/start.ts';
import type { Runtime } from './runtime.ts';

/** A driver that runs runs by itself, for callers who do not stay: a stack, or `serve`. */
export interface Service extends Runtime {
  readonly objects: Objects;
  /** Absent where the workflows' files cannot be changed. */
  readonly editor?: Editor;
  workflowNames(): Promise<string[]>;
  bundleOf(workflow: string): Promise<Bundle>;
  start(bundle: Bundle, request: StartRequest): Promise<RunStore>;
  resume(store: RunStore, request: ResumeRequest): Promise<void>;
  answer(store: RunStore, request: AnswerBody): Promise<void>;
}

/** The files that triggers name. */
export interface Objects {
  /** Undefined if it is gone, or is no longer the one that `etag` names. */
  find(bucket: string | undefined, key: string, etag: string | undefined): Promise<Upload | undefined>;
  list(place: BucketPrefix): Promise<Upload[]>;
}

/** Short-lived addresses at which a caller moves a blob with no key, and past the API. */
export interface Links {
  forUpload(blobKey: string, size: number): Promise<{ url: string; headers: Record<string, string> }>;
  /** It is served as an attachment of this name. */
  forDownload(blobKey: string, name: string): Promise<string>;
}

/** Changes a workflow's files. A change that would not be valid is refused whole. */
export interface Editor {
  changeNode(workflow: string, node: string, revision: string, changes: Partial<NodeSettings>): Promise<void>;
  proposeScript(workflow: string, node: string): Promise<ScriptProposal>;
  /** `diff` is the proposal that the caller has seen. */
  attachScript(workflow: string, node: string, diff: string): Promise<void>;
}
