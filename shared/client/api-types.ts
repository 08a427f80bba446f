// The API's types under the names that the client exports. The build writes them out as plain interfaces.
export {
  Access,
  Actor,
  AuditAction,
  AuditEntry,
  CredentialBody,
  CredentialSummary,
  Permission,
  ProfileSummary,
  Role,
} from '../contract/access.ts';
export {
  NodeDetails,
  NodeSettings,
  NodeStats,
  NodeSummary as WorkflowNode,
  OnceKey,
  ResumeBody,
  ResumePoint,
  RunInputs,
  ScriptProposal,
  StartBody,
  WorkflowSummary as Workflow,
} from '../contract/api.ts';
export { EvidenceAction, EvidenceRequest, StepEvidence } from '../contract/evidence.ts';
export { OpenEvent as RunEvent } from '../contract/events.ts';
export { Item, ItemCounts, ItemStatus, Settlement } from '../contract/items.ts';
export { InputBody, LiveFlow, LiveScreen, PageInput, Picker, Screen } from '../contract/live.ts';
export {
  DraftNode,
  DraftStep,
  RecordingBody,
  RecordingDraft,
  RecordingPlan,
  ValueSource,
} from '../contract/recording.ts';
export {
  ItemRecord,
  Question,
  RunFile,
  RunRecord as Run,
  RunSummary,
  Status,
  Step,
  StepError,
  Takeover,
  Tokens,
} from '../contract/run.ts';
export { FileChange, Restored, Version, VersionDiff } from '../contract/versions.ts';
export {
  EditResult,
  NewWorkflowBody,
  SourceEdit,
  SourceFile,
  SourceProblem,
  WorkflowSource,
} from '../contract/source.ts';
