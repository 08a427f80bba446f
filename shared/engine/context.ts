// What a node may use during one step. A node declares the narrowest of these that it needs.
// None of them can write the flow's state: a node returns its changes, and the step commits them.
import type { CallModel } from '../agent/model.ts';
import type { LiveBrowser } from '../browser/session/live-browser.ts';
import type { StepError } from '../contract/run.ts';
import type { RunRequest } from '../contract/stored-run.ts';
import type { Clock } from '../core/clock.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { Secrets } from '../credentials/secrets.ts';
import type { Egress } from '../network/dial.ts';
import type { JobBase } from '../sandbox/messages.ts';
import type { AgentStore } from '../storage/agents.ts';
import type { BatchStore } from '../storage/batches.ts';
import type { BrowserState, FanOut, FanOutTries, FlowItem, Progress, StepAttempt } from '../storage/flow-items.ts';
import type { ItemStore } from '../storage/items.ts';
import type { Session } from '../storage/session.ts';
import type { Values } from '../storage/values.ts';
import type { RunFiles } from '../system/files/run-files.ts';
import type { Bundle } from '../workflow/bundle/bundle.ts';
import type { Scopes } from '../workflow/expressions/templates.ts';
import type { BrowserNode, LlmNode, Workflow } from '../workflow/model/graph.ts';
import type { StepObserver } from './evidence/step-observer.ts';
import type { EventLog } from './state/event-log.ts';
import type { FlowData } from './state/flow-data.ts';
import type { ItemLedger } from './state/item-ledger.ts';
import type { NodeResult } from './state/node-result.ts';
import type { StepOnce } from './state/once.ts';
import type { StepSending } from './state/sending.ts';

export interface StepContext {
  workflow: Workflow;
  isRehearsal: boolean;
  /** The flow's state and data when the step began. */
  state: Readonly<Progress & StepAttempt>;
  data: FlowData;
  secrets: Secrets;
  events: Pick<EventLog, 'emit'>;
  values: Pick<Values, 'read' | 'readList' | 'write'>;
  clock: Clock;
  /** Aborts when the step must stop. */
  signal: AbortSignal;
  /** The data that the placeholders in `template` name. */
  scopesFor: (template: Json) => Promise<Scopes>;
}

export interface ClosedQuestion {
  /** Undefined if none came. */
  answer: Json | undefined;
  hasGivenUp: boolean;
  /** A person has had the mouse and the keyboard. */
  wasHeld: boolean;
}

export interface AskContext extends PageContext {
  closeQuestion(id: string): Promise<ClosedQuestion>;
  hasLivePage(): boolean;
  hasLostPage(): boolean;
  hasTypedInput(): Promise<boolean>;
  /** Stores an answer as a credential of this run, and returns its token. */
  keepSecretAnswer(questionId: string, value: string): Promise<string>;
}

export interface FanOutContext extends StepContext {
  /** Stores the flow's variables, so that branches can borrow them. */
  lendVariables(): Promise<void>;
  /** Saves the flow's browser, and returns what was saved. */
  saveBrowser(): Promise<BrowserState>;
  branchesOf(fanOut: FanOut): Promise<FlowItem[]>;
  /** For each item, or first node of a branch, the id of the branch that had it in an earlier try. */
  matchEarlierBranches(tries: FanOutTries, work: Json[]): Promise<(string | null)[]>;
}

export interface BatchContext extends FanOutContext {
  batches: BatchStore;
  items: ItemStore;
  ledger: ItemLedger;
  files: RunFiles;
  flowContext: JobBase['flowContext'];
  /** Names the branches that lead to this flow, in a way that is the same in every run. */
  place(): Promise<string>;
  hasLostPage(): boolean;
}

interface AgentContext extends StepContext {
  request: RunRequest;
  agents: AgentStore;
}

export interface ScriptContext extends AgentContext {
  bundle: Bundle;
  files: RunFiles;
  session: Session;
  once: StepOnce;
  observer: StepObserver;
  /** Set if the node is not idempotent, and runs for an item of a batch. */
  sending: StepSending | undefined;
  flowContext: JobBase['flowContext'];
  egress: () => Egress;
  /** In a test, how far ahead the date is for the script. */
  dateOffsetMs?: number | undefined;
  /** Stores all that is needed to explain the call, should this process die during it. */
  beforeOutwardCall: () => Promise<void>;
  /** The dictionary of any flow of the run, as of its last commit. Null if there is no such flow. */
  dictionaryOf(flowId: string): Promise<JsonObject | null>;
  /** Stops other flows from reading a flow's dictionary. False if there is no such flow, or it was closed before. */
  closeDictionaryOf(flowId: string): Promise<boolean>;
  /** Pauses at a failure if there is a debugger. Returns a result if that chooses to run the node again. */
  debug(error: StepError, args: JsonObject | undefined): Promise<NodeResult | undefined>;
}

export type ModelNode = BrowserNode | LlmNode;

export interface Models {
  /** Undefined if the node has no model. */
  nameFor(node: ModelNode): string | undefined;
  /** The result of a node that needs a model for this reason, and has none. */
  unavailable(node: ModelNode, reason: string, remedy: string): NodeResult & { error: StepError };
  connect(name: string): Promise<CallModel>;
}

export interface ModelContext extends AgentContext {
  models: Models;
}

export interface KeenContext extends ModelContext {
  flowContext: JobBase['flowContext'];
}

export interface PageContext extends ScriptContext, ModelContext {
  /** When the step must be over, in the clock's monotonic time. */
  endsAt: number;
  /** When the page ends, with this process or with its remote session, in the clock's own time. */
  pageEndsAt: () => number;
  isPageRemote: boolean;
  /** The flow's id in the store. */
  flowId: string;
  hasActed(): boolean;
  openBrowser(): Promise<LiveBrowser>;
}

export type NodeContext = AskContext & BatchContext;
