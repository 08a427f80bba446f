// An open page is a run that pauses at once, so it has the sandbox, the network policy and the masking of any other.
import { loadRunnable } from '../../shared/authoring/runnable.ts';
import { own, type JsonObject } from '../../shared/core/json.ts';
import { workflowFileOf, type Bundle } from '../../shared/workflow/bundle/bundle.ts';
import type { Workflow } from '../../shared/workflow/model/graph.ts';
import { SourceDocument } from '../../shared/workflow/parse/document.ts';
import { readStoredWorkflow } from '../../shared/workflow/parse/read-workflow.ts';

export interface PageRequest {
  inputs: JsonObject;
  profile?: string | undefined;
  /** A workflow whose `browser` and `profile` apply. */
  dir?: string | undefined;
}

export function blankPageWorkflow({ inputs, dir }: PageRequest): { bundle: Bundle; workflow: Workflow } {
  const written = dir === undefined ? undefined : new SourceDocument(...workflowFileOf(loadRunnable(dir).bundle)).value;
  const properties = Object.fromEntries(Object.keys(inputs).map((name) => [name, {}]));
  const document = {
    browser: own(written, 'browser'),
    profile: own(written, 'profile'),
    model: 'none',
    captureFailures: false,
    nodes: { page: { script: 'pause.js', idempotent: true, inputs: { type: 'object', properties } } },
  };
  const files = new Map([
    ['workflow.json', Buffer.from(JSON.stringify(document))],
    ['shared/page/pause.js', Buffer.from("module.exports = () => { throw new Error('The page is open.'); };")],
  ]);
  const bundle = { name: 'open-page', files };
  return { bundle, workflow: readStoredWorkflow(bundle) };
}
