// The commands that read a workflow and run none of its scripts.
import { selectorProblem } from '../../shared/playwright/host/server.ts';
import { withPackagesTried } from '../../shared/sandbox/host/try-packages.ts';
import { versionOf } from '../../shared/workflow/bundle/bundle.ts';
import { edgesOf } from '../../shared/workflow/model/graph.ts';
import { toMermaid } from '../../shared/workflow/model/mermaid.ts';
import { formatProblem } from '../../shared/workflow/parse/problems.ts';
import { validateFolder } from '../../shared/workflow/validate/load.ts';
import { loadWorkflow } from '../load-workflow.ts';
import { log, print, printJson, type JsonOption } from '../terminal.ts';

export async function validate(
  location: string,
  { json, modelFree }: JsonOption & { modelFree?: boolean },
): Promise<number> {
  const { bundle, problems, modelUses } = await withPackagesTried(
    validateFolder(location, { selectorProblem, modelFree }),
  );
  const errors = problems.filter(({ severity }) => severity !== 'warning').length;
  for (const problem of problems) log(formatProblem(problem), problem.severity === 'warning' ? 'yellow' : 'red');
  if (json) {
    const shown = problems.map((problem) => ({
      ...problem,
      severity: problem.severity === 'warning' ? 'warning' : 'error',
    }));
    printJson({ ok: errors === 0, workflow: bundle.name, version: versionOf(bundle), problems: shown, modelUses });
  } else if (errors > 0) {
    print(`${bundle.name} has ${errors} ${errors === 1 ? 'error' : 'errors'}.`);
  } else {
    print(`${bundle.name} is valid.${modelUses.length === 0 ? ' No node calls the model.' : ''}`);
    for (const { node, reasons } of modelUses) print(`${node} can call the model: ${reasons.join('; ')}.`);
  }
  return errors === 0 ? 0 : 2;
}

export function graph(location: string, { json }: JsonOption): number {
  const { workflow } = loadWorkflow(location);
  const mermaid = toMermaid(workflow);
  const nodes = [...workflow.nodes.values()].map((node) => ({
    key: node.key,
    name: node.name,
    type: node.type,
    edges: edgesOf(node),
  }));
  if (json) printJson({ workflow: workflow.name, start: workflow.start, nodes, mermaid });
  else print(mermaid);
  return 0;
}
