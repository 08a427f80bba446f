// These checks involve more than one node.
import { propertiesOf } from '../schemas/coerce.ts';
import type { Reporter } from '../parse/document.ts';
import { reachableFrom, type BrowserNode, type Workflow } from '../model/graph.ts';
import { slugOf } from '../model/slug.ts';
import { checkBatch } from './check-batch.ts';

export function checkGraph(workflow: Workflow, document: Reporter): void {
  for (const node of workflow.nodes.values()) {
    if (node.type === 'each' && node.profile !== undefined && workflow.profiles.length === 0) {
      document.report(
        ['nodes', node.key, 'profile'],
        'This node sets a profile, so the workflow must list the allowed ones, such as profiles: [vendor-*].',
      );
    }
    if (node.type === 'batch') checkBatch(workflow, node, document);
    if (node.type !== 'browser') continue;
    checkSlugs(workflow, node, document);
    checkPins(workflow, node, document);
  }
  // A misspelt target would make every node behind it look unreachable too.
  if (!document.problems.some(({ severity }) => severity === 'error')) checkReachability(workflow, document);
}

function checkSlugs(workflow: Workflow, node: BrowserNode, document: Reporter): void {
  const targetsBySlug = new Map<string, string>();
  const handoffTargets = new Set<string>();
  node.transitions.forEach(({ to, selector }, index) => {
    const target = workflow.nodes.get(to);
    if (!target) return;
    const report = (message: string): void => document.report(['nodes', node.key, 'transitions', index], message);
    const slug = slugOf(target.name);
    const other = targetsBySlug.get(slug) ?? to;
    if (other !== to) report(`The nodes "${other}" and "${to}" both have the slug "${slug}". Rename one of them.`);
    targetsBySlug.set(slug, to);
    if (selector) return;
    if (!slug) report(`A handoff cannot refer to the node "${to}". Put a letter or a digit in its name.`);
    if (handoffTargets.has(to)) report(`There are two transitions to "${to}". Remove one, or give it a selector.`);
    handoffTargets.add(to);
  });
}

function checkPins(workflow: Workflow, node: BrowserNode, document: Reporter): void {
  if (!workflow.inputs) return;
  for (const [name, { from }] of node.pins) {
    if (from !== 'workflow_input' || Object.hasOwn(propertiesOf(workflow.inputs), name)) continue;
    const message = `"${name}" is pinned to a workflow input, but the workflow has no input of that name.`;
    document.report(['nodes', node.key, 'inputs', 'properties', name], message, 'warning');
  }
}

function checkReachability(workflow: Workflow, document: Reporter): void {
  const reached = reachableFrom(
    workflow,
    [...workflow.entries.values(), workflow.onBrowserLost, workflow.finally].filter((key) => key !== undefined),
  );
  for (const key of workflow.nodes.keys()) {
    if (!reached.has(key)) document.report(['nodes', key], `Nothing leads to the node "${key}".`, 'warning');
  }
}
