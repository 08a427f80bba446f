import { isObject, own } from '../../core/json.ts';
import { isKeenProject, workflowFileOf, type Bundle } from '../bundle/bundle.ts';
import { KeenProject } from '../keen/project.ts';
import { checkDestination } from '../model/destination.ts';
import type { Workflow, WorkflowNode } from '../model/graph.ts';
import { readTriggers } from '../triggers/read.ts';
import { checkGraph } from '../validate/check-graph.ts';
import { SourceDocument, type Reporter } from './document.ts';
import { browserErrors, browserWarnings } from './browser-format.ts';
import { FieldReader } from './field-reader.ts';
import { fieldsNamingNodes, workflowFields } from './format.ts';
import { ProblemsError } from './problems.ts';
import { readNode } from './read-nodes.ts';
import { readInputsSchema } from './values.ts';

const props = { additionalProperties: { type: 'string' } };
// The id and a script's props are text, so the parser must not turn `1.50` into 1.5.
const textFields = {
  properties: {
    id: { type: 'string' },
    nodes: {
      additionalProperties: { properties: { props, tools: { additionalProperties: { properties: { props } } } } },
    },
  },
};

export function workflowDocument(file: string, bytes: Uint8Array): SourceDocument {
  return new SourceDocument(file, bytes, textFields);
}

/** Parses a bundle's workflow file or Keen project. The workflow is incomplete if the document has errors. */
export function readWorkflow(bundle: Bundle): { workflow: Workflow | undefined; document: Reporter } {
  const project = isKeenProject(bundle) ? new KeenProject(bundle) : undefined;
  const document = project ?? workflowDocument(...workflowFileOf(bundle));
  if (document.value === undefined) return { workflow: undefined, document };

  const writtenNodes = own(document.value, 'nodes');
  const keys = document.inWrittenOrder(['nodes'], isObject(writtenNodes) ? Object.keys(writtenNodes) : []);
  const hasBatch = keys.some((key) => own(own(writtenNodes, key), 'type') === 'batch');
  const reader = new FieldReader(document, keys, hasBatch);
  const { $schema: _schema, ...fields } = reader.read([], document.value, workflowFields, bundle.name);
  const nodes = new Map<string, WorkflowNode>();
  for (const node of keys.flatMap((key) => readNode(reader, key, own(writtenNodes, key) ?? {})))
    nodes.set(node.key, project?.complete(node) ?? node);
  for (const name of fieldsNamingNodes) reader.checkTargets([name], fields[name]);
  reader.checkWith(['deliver'], fields.deliver, checkDestination);
  reader.checkTemplate(['deliver'], fields.deliver);
  for (const [setting, message] of browserErrors(fields.browser)) document.report(['browser', setting], message);
  for (const [setting, message] of browserWarnings(fields.browser))
    document.report(['browser', setting], message, 'warning');

  const start = fields.start ?? keys[0] ?? '';
  const entries = project?.entries ?? new Map([[start, start]]);
  const workflow: Workflow = {
    ...fields,
    name: bundle.name,
    entries,
    start: entries.size === 1 ? [...entries.values()][0] : entries.get('Project-Start'),
    triggers: readTriggers(document, fields.triggers),
    inputs: readInputsSchema(document, ['inputs'], fields.inputs),
    nodes,
  };
  if (project) workflow.keen = project.settingsOf(workflow);
  checkGraph(workflow, document);
  return { workflow, document };
}

/** Parses a bundle that was validated before it was stored, and throws if it has errors. */
export function readStoredWorkflow(bundle: Bundle): Workflow {
  const { workflow, document } = readWorkflow(bundle);
  const errors = document.problems.filter(({ severity }) => severity === 'error');
  if (!workflow || errors.length > 0) throw new ProblemsError(errors);
  return workflow;
}
