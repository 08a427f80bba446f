import type { Item, Json, JsonObject, Run, StepError } from '../client/index.ts';

/** A text is sent as HTML, and a plain object or an array as JSON. */
export type RouteReply = string | Response | JsonObject | Json[];

/** `params` holds the named parts of the route's pattern, such as `:id`. */
export type Route =
  RouteReply | ((request: Request, params: Record<string, string | undefined>) => RouteReply | Promise<RouteReply>);

/** A text, or a call of one of the model's tools. */
export type ModelTurn = string | { tool: string; input?: JsonObject };

export interface ModelPrompt {
  node: string;
  system: string;
  /** The text of all messages, which includes the page that the model is shown. */
  text: string;
}

export interface TestOptions {
  inputs?: JsonObject;
  /** The contents of the files in uploads/, by name. */
  uploads?: Record<string, string | Uint8Array>;
  credentials?: Record<string, string>;
  /** The credentials of the profiles that branches name. */
  profiles?: Record<string, Record<string, string>>;
  /** Each key is an optional method, then a path or an address in the syntax of URLPattern. The first match answers. */
  routes?: Record<string, Route>;
  /** The model's replies in turn, or a function that gives each. */
  model?: ModelTurn[] | ((prompt: ModelPrompt) => ModelTurn | Promise<ModelTurn>);
  /** The answers to questions in turn, or a function that gives each. A question with no answer expires at once. */
  answers?: Json[] | ((question: { node: string; text: string }) => Json | undefined | Promise<Json | undefined>);
  /** The date for scripts and pages when the run starts. */
  date?: Date | string;
  /** For a Keen project. */
  settings?: JsonObject;
  message?: string;
  entry?: string;
}

export interface NodeOptions extends Omit<TestOptions, 'entry'> {
  /** The page that is open when the node begins. */
  url?: string;
  /** The item, for a node that a batch runs. */
  item?: Json;
}

export interface SentRequest {
  node: string;
  method: string;
  /** The address, without its query. */
  url: string;
  /** The fields of a form or of JSON. The name of a query's field begins with `?`. */
  fields: Record<string, string | number | boolean | null>;
  /** False if no route matched, and the reply was 404. */
  isRouted: boolean;
}

export interface Observed {
  requests: SentRequest[];
  /** The requests that can change something: all but GET, HEAD and OPTIONS. */
  submitted: SentRequest[];
  logs: string[];
  /** The contents of the files in downloads/, by path. */
  downloads: Record<string, Uint8Array>;
}

export interface WorkflowResult extends Run, Observed {
  /** The node of each of `steps`. */
  path: string[];
  /** The items of the run's batches. `items` has their counts. */
  rows: Item[];
}

export interface NodeResult extends Observed {
  /** The node that would run next. */
  to: string | null;
  error: StepError | null;
  variables: JsonObject;
  dictionary: JsonObject;
}

export interface Difference {
  /** `unrecorded` is a request to which the test has no reply. */
  kind: 'submitted' | 'path' | 'result' | 'unrecorded';
  title: string;
  /** What was expected begins with `-`, and what happened with `+`. */
  lines: string[];
}

export interface TestResult {
  workflow: string;
  name: string;
  status: 'passed' | 'failed' | 'updated';
  differences: Difference[];
  /** The errors of the run's steps, or why the test could not run. */
  errors: string[];
  ms: number;
}

export interface SavedTestOptions {
  /** Default: every test. */
  names?: string[];
  /** Makes what happens now the expected outcome. */
  update?: boolean;
  onResult?: (result: TestResult) => void;
}
