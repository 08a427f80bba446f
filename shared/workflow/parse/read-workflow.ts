import { isObject, type Json } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { workflowFileOf, type Bundle } from '../bundle/bundle.ts';
import { checkGraph } from '../validate/check-graph.ts';
import { checkDestination } from '../model/destination.ts';
import { SourceDocument, type Reporter } from './document.ts';
import { readFields, readInputsSchema } from './fields.ts';
import { workflowFields } from './format.ts';
import type { Workflow, WorkflowNode } from '../model/graph.ts';
import { isKeenProject, KeenProject } from '../keen/project.ts';
import { ProblemsError } from './problems.ts';
import { NodeReader } from './read-nodes.ts';
import { readTriggers } from '../triggers/read.ts';

// Props arrive as text, so `1.50` must stay as it is written.
const propsAreText = {
  properties: {
    nodes: { additionalProperties: { properties: { props: { additionalProperties: { type: 'string' } } } } },
  },
};

/** The graph in a bundle's workflow file or Keen project. It can be run only if the document has no errors. */
export function readWorkflow(bundle: Bundle): { workflow: Workflow | undefined; document: Reporter } {
  const project = isKeenProject(bundle) ? new KeenProject(bundle) : undefined;
  const document = project ?? new SourceDocument(...workflowFileOf(bundle), propsAreText);
  if (document.value === undefined) return { workflow: undefined, document };

  const fields = readFields(document, [], document.value, workflowFields);
  const written = isObject(fields.nodes) ? fields.nodes : {};
  const keys = document.inWrittenOrder(['nodes'], Object.keys(written));
  const reader = new NodeReader(document, keys);
  const nodes = new Map<string, WorkflowNode>();
  for (const key of keys) {
    const node = reader.read(key, written[key] ?? {});
    if (node) nodes.set(key, project?.complete(node) ?? node);
  }
  reader.checkTarget(['start'], fields.start);
  reader.checkTarget(['finally'], fields.finally);
  reader.checkWith(['deliver'], fields.deliver, checkDestination);
  if (fields.browser?.httpCredentials && !fields.browser.httpCredentials.origin) {
    document.report(
      ['browser', 'httpCredentials'],
      'With no origin, any host that asks gets this password. Add origin.',
      'warning',
    );
  }
  reader.checkTarget(['onBrowserLost'], fields.onBrowserLost);

  const start = fields.start ?? keys[0] ?? '';
  const entries = project?.entries ?? new Map([[start, start]]);
  const workflow: Workflow = {
    name: bundle.name,
    title: fields.title ?? bundle.name,
    description: fields.description,
    entries,
    start: entries.size === 1 ? [...entries.values()][0] : entries.get('Project-Start'),
    rootAgent: fields.rootAgent ?? bundle.name,
    triggers: readTriggers(document, (fields.triggers ?? []) as Json[]),
    webhooks: fields.webhooks ?? [],
    inputs: readInputsSchema(document, ['inputs'], fields.inputs),
    profile: fields.profile,
    maxSteps: fields.maxSteps ?? limits.defaultSteps,
    timeoutMs: fields.timeout ?? limits.defaultRunMs,
    onBrowserLost: fields.onBrowserLost,
    lock: reader.checkTemplate(['lock'], fields.lock),
    finally: fields.finally,
    deliver: reader.checkTemplate(['deliver'], fields.deliver),
    retentionMs: fields.retention ?? limits.defaultRetentionMs,
    browser: fields.browser ?? {},
    profiles: fields.profiles ?? [],
    captureFailures: fields.captureFailures ?? true,
    logLevel: fields.logLevel ?? 'debug',
    model: fields.model,
    maxTurns: fields.maxTurns ?? limits.defaultTurns,
    maxTokens: fields.maxTokens ?? limits.defaultRunTokens,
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
