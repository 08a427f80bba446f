import { isObject } from '../core/json.ts';
import { workflowFileOf, type Bundle } from './bundle.ts';
import { checkGraph } from './check-graph.ts';
import { SourceDocument } from './document.ts';
import { readFields, readInputsSchema } from './fields.ts';
import { workflowFields } from './format.ts';
import type { Workflow, WorkflowNode } from './graph.ts';
import { ProblemsError } from './problems.ts';
import { NodeReader } from './read-nodes.ts';

/** The graph in a bundle's workflow file. It can be run only if the document has no errors. */
export function readWorkflow(bundle: Bundle): { workflow: Workflow | undefined; document: SourceDocument } {
  const document = new SourceDocument(...workflowFileOf(bundle));
  if (document.value === undefined) return { workflow: undefined, document };

  const fields = readFields(document, [], document.value, workflowFields);
  const written = isObject(fields.nodes) ? fields.nodes : {};
  const keys = document.inWrittenOrder(['nodes'], Object.keys(written));
  const reader = new NodeReader(document, keys);
  const nodes = new Map<string, WorkflowNode>();
  for (const key of keys) {
    const node = reader.read(key, written[key] ?? {});
    if (node) nodes.set(key, node);
  }
  reader.checkTarget(['start'], fields.start);
  reader.checkTarget(['onBrowserLost'], fields.onBrowserLost);

  const workflow: Workflow = {
    name: bundle.name,
    title: fields.title ?? bundle.name,
    start: fields.start ?? keys[0] ?? '',
    inputs: readInputsSchema(document, ['inputs'], fields.inputs),
    profile: fields.profile,
    maxSteps: fields.maxSteps ?? 1000,
    timeoutMs: fields.timeout ?? 3_600_000,
    onBrowserLost: fields.onBrowserLost,
    captureFailures: fields.captureFailures ?? true,
    logLevel: fields.logLevel ?? 'debug',
    model: fields.model,
    nodes,
  };
  checkGraph(workflow, document);
  return { workflow, document };
}

/** For a bundle that was validated before it was stored. */
export function readStoredWorkflow(bundle: Bundle): Workflow {
  const { workflow, document } = readWorkflow(bundle);
  const errors = document.problems.filter(({ severity }) => severity === 'error');
  if (!workflow || errors.length > 0) throw new ProblemsError(errors);
  return workflow;
}
