// What stands between a run and the world while the run is saved as a test, or is a test.
import type { CallModel } from '../../agent/model.ts';
import type { Json } from '../../core/json.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import type { Interceptor } from '../../network/interceptor.ts';
import type { FlowItem } from '../../storage/flow-items.ts';
import type { Wording } from '../../storage/questions.ts';
import type { Workflow } from '../../workflow/model/graph.ts';

export interface HarnessedFlow {
  readonly store: { readonly flowId: string };
  readonly state: FlowItem;
  readonly workflow: Workflow;
  readonly secrets: Secrets;
  readonly itemIndex: number | undefined;
}

export interface Harness {
  /** Is called each time a flow is opened. */
  attach(flow: HarnessedFlow): FlowHarness;
}

export interface FlowHarness {
  interceptor: Interceptor;
  /** `connect` gives the real model. */
  connectToModel(connect: () => Promise<CallModel>): Promise<CallModel>;
  /** Is called when a question closes, with undefined if nobody has answered it. */
  onAnswer?(answer: Json | undefined): void;
  /** Set if nothing outside the run is real. */
  simulation?: Simulation;
}

export interface Simulation {
  /** How far ahead the date is for scripts and pages. */
  readonly dateOffsetMs: number;
  /** The browser's time zone, unless the workflow sets one. */
  readonly timezone: string | undefined;
  /** Is called in place of a wait. */
  skip(ms: number): void;
  /** With undefined, the question expires at once. */
  answer(question: Wording): Promise<Json | undefined>;
}
