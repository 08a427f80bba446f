import type { Bundle } from '../bundle/bundle.ts';
import { flowScriptPath, linkFlowScript, missingScriptMessage } from '../bundle/flow-modules.ts';
import { placeholdersIn } from '../expressions/templates.ts';
import { writtenAt, type ScriptNode, type Workflow } from '../model/graph.ts';
import { modelNeeds, type ModelNeed, type ModelUse } from '../model/model-use.ts';
import { repeatedByRecovery } from '../model/recovery.ts';
import type { Reporter } from '../parse/document.ts';
import { formatProblem, inFileOrder, type Problem } from '../parse/problems.ts';
import { readWorkflow } from '../parse/read-workflow.ts';
import { ScriptChecker } from './check-scripts.ts';

export interface Validation {
  /** This is undefined if there is an error, so that an invalid workflow cannot be run. */
  workflow: Workflow | undefined;
  problems: Problem[];
  modelUses: ModelUse[];
}

export interface ValidationOptions {
  /** Returns the error message for an invalid selector. */
  selectorProblem: (selector: string) => string | undefined;
  /** Reports an error for each node that can call the model. */
  modelFree?: boolean | undefined;
}

export function validate(bundle: Bundle, { selectorProblem, modelFree }: ValidationOptions): Validation {
  const { workflow, document } = readWorkflow(bundle);
  const scripts = new ScriptChecker(bundle);
  // Several nodes can use one flow script or imported file, so the map removes duplicate problems.
  const flowProblems = new Map<string, Problem>();
  for (const node of workflow?.nodes.values() ?? []) {
    if (node.type === 'script')
      for (const problem of flowScriptProblems(bundle, node, document))
        flowProblems.set(formatProblem(problem), problem);
    if (node.type !== 'browser') continue;
    scripts.checkNode(node, document);
    node.transitions.forEach(({ selector }, index) => {
      const problem = selector && selectorProblem(selector);
      if (problem) document.report(['nodes', node.key, 'transitions', index, 'selector'], problem);
    });
  }
  // With an error, an edge may lead nowhere.
  if (workflow && !document.problems.some(({ severity }) => severity === 'error'))
    reportRepeats(bundle, workflow, document);
  const needs = workflow ? modelNeeds(workflow, (script) => scripts.mayHandOff(script)) : [];
  for (const need of needs) reportNeed(document, need, modelFree);
  const uses = needs.filter(({ isModelDisabled }) => !isModelDisabled).map(({ node, reasons }) => ({ node, reasons }));
  const problems = inFileOrder([...document.problems, ...scripts.problems, ...flowProblems.values()]);
  const canRun = !problems.some(({ severity }) => severity === 'error');
  return { workflow: canRun ? workflow : undefined, problems, modelUses: uses };
}

function reportRepeats(bundle: Bundle, workflow: Workflow, document: Reporter): void {
  for (const node of repeatedByRecovery(workflow)) {
    if (node.type === 'script' && !maySendRequests(bundle, node)) continue;
    const message = `If the browser is lost after "${node.key}" has finished, onBrowserLost leads to it again. If it submits something, give it a once key. If it is safe to repeat, set idempotent: true.`;
    document.report(writtenAt(node), message, 'warning');
  }
}

/** A script whose path has a placeholder can be any script. */
function maySendRequests(bundle: Bundle, { script }: ScriptNode): boolean {
  const file = flowScriptPath(script);
  if (!file || !bundle.files.has(file)) return placeholdersIn(script).length > 0;
  return linkFlowScript(bundle, file).modules.some(({ imports }) => imports.some(([, name]) => name === 'system/http'));
}

function reportNeed(
  document: Reporter,
  { node, reasons, isCertain, isModelDisabled }: ModelNeed,
  modelFree = false,
): void {
  const why = reasons.join('; ');
  if (isModelDisabled) {
    const message = `The node "${node}" ${isCertain ? 'needs' : 'may need'} a model, and its model is "none": ${why}. A run would fail there with model_unavailable.`;
    document.report(['nodes', node], message, isCertain || modelFree ? 'script' : 'warning');
  } else if (modelFree) document.report(['nodes', node], `The node "${node}" can call the model: ${why}.`);
}

function flowScriptProblems(bundle: Bundle, node: ScriptNode, document: Reporter): Problem[] {
  const { script } = node;
  const file = script && placeholdersIn(script).length === 0 && flowScriptPath(script);
  if (!file) return [];
  if (bundle.files.has(file)) return linkFlowScript(bundle, file).problems;
  document.report([...writtenAt(node), 'script'], missingScriptMessage(bundle, file), 'script');
  return [];
}

/** Returns the nodes that may need a model, in a workflow that has already been validated. */
export function modelNeedsOf(bundle: Bundle, workflow: Workflow): ModelNeed[] {
  const scripts = new ScriptChecker(bundle);
  return modelNeeds(workflow, (script) => scripts.mayHandOff(script));
}
