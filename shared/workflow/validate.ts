import type { Bundle } from './bundle.ts';
import { ScriptChecker } from './check-scripts.ts';
import type { Workflow } from './graph.ts';
import { modelUses, type ModelUse } from './model-use.ts';
import { inFileOrder, type Problem } from './problems.ts';
import { readWorkflow } from './read-workflow.ts';

export interface Validation {
  /** Undefined if there is an error, so that nothing can run it. */
  workflow: Workflow | undefined;
  problems: Problem[];
  modelUses: ModelUse[];
}

export interface ValidationOptions {
  /** Why a selector does not parse, if it does not. */
  selectorProblem: (selector: string) => string | undefined;
  /** A node that can call the model is an error. */
  modelFree?: boolean | undefined;
}

export function validate(bundle: Bundle, { selectorProblem, modelFree }: ValidationOptions): Validation {
  const { workflow, document } = readWorkflow(bundle);
  const scripts = new ScriptChecker(bundle);
  for (const node of workflow?.nodes.values() ?? []) {
    if (node.type !== 'browser') continue;
    scripts.checkNode(node, document);
    node.transitions.forEach(({ selector }, index) => {
      const problem = selector && selectorProblem(selector);
      if (problem) document.report(['nodes', node.key, 'transitions', index, 'selector'], problem);
    });
  }
  const uses = workflow ? modelUses(workflow, (script) => scripts.mayHandOff(script)) : [];
  for (const { node, reasons } of modelFree ? uses : []) {
    document.report(['nodes', node], `The node "${node}" can call the model: ${reasons.join('; ')}.`);
  }
  const problems = inFileOrder([...document.problems, ...scripts.problems]);
  const canRun = !problems.some(({ severity }) => severity === 'error');
  return { workflow: canRun ? workflow : undefined, problems, modelUses: uses };
}
