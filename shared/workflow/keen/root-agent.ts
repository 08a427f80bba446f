// Keen's console says which agent gets a chat's message. A project's files do not, so it is worked out from them.
import { flowScriptPath, linkFlowScript } from '../bundle/flow-modules.ts';
import type { Bundle } from '../bundle/bundle.ts';
import { edgesOf, type Workflow, type WorkflowNode } from '../model/graph.ts';
import { keenSettingsFile } from '../model/keen.ts';
import type { Reporter } from '../parse/document.ts';

export function ambiguousAgentMessage(agents: string[]): string {
  return `The run's message could be for any of these agents: ${agents.join(', ')}. Name one as rootAgent in ${keenSettingsFile}, beside src/.`;
}

/** The agents that could get the message of a run that starts at this node. With none, it is the workflow's. */
export function rootAgentsFrom(bundle: Bundle, workflow: Workflow, start: string): string[] {
  const [main = [], withCalls = [], all = []] = [[], ['flow'], ['flow', 'branch']].map((also) =>
    nodesFrom(workflow, start, also),
  );
  const namedIn = (nodes: WorkflowNode[], method: string): string[] => {
    const call = new RegExp(String.raw`\b${method}\(\s*(['"])([^'"]+)\1`, 'g');
    return nodes
      .flatMap((node) => sourcesOf(bundle, node))
      .flatMap((source) => [...source.matchAll(call)].map(([, , id = '']) => id));
  };
  const [read, chatting] = [namedIn(withCalls, 'getRootAgentPrompt'), agentsIn(main, true)];
  // An agent that a script gives a prompt is a helper, unless the script is rewording the message.
  const helpers = new Set(
    namedIn(all, 'setRootAgentPrompt').filter((id) => !(read.includes(id) && chatting.includes(id))),
  );

  // The surest sign comes first.
  const signs = [
    read,
    chatting,
    agentsIn(withCalls, true),
    namedIn(all, 'getRootAgentPrompt'),
    agentsIn(withCalls, false),
  ];
  if (signs.flat().includes(workflow.rootAgent)) return [workflow.rootAgent];
  const found = signs.map((agents) => agents.filter((id) => !helpers.has(id))).find(({ length }) => length > 0);
  return [...new Set(found ?? read)];
}

function agentsIn(nodes: WorkflowNode[], needsHistory: boolean): string[] {
  return nodes.flatMap((node) => {
    const keen = node.type === 'llm' && node.keen;
    return keen && !keen.isSummarizer && !keen.isRootAgent && (keen.keepsHistory || !needsHistory) ? node.agent : [];
  });
}

/** Warns wherever a run's message would be refused, or would reach nobody though something waits for one. */
export function checkRootAgents(
  bundle: Bundle,
  workflow: Workflow,
  rootAgents: Map<string, string[]>,
  document: Reporter,
): void {
  const called = new Set([...workflow.nodes.values()].flatMap(edgesOf).map(({ to }) => to));
  for (const start of [...workflow.entries.values()].filter((key) => !called.has(key))) {
    const warn = (message: string): void => document.report(['nodes', start], message, 'warning');
    const [agent = workflow.rootAgent, ...others] = rootAgents.get(start) ?? [];
    const nodes = nodesFrom(workflow, start, ['flow', 'branch']);
    const sources = nodes.flatMap((node) => sourcesOf(bundle, node)).join('\n');
    const agents = nodes.flatMap((node) => (node.type === 'llm' && !node.keen?.isSummarizer ? node : []));
    const isRead =
      agents.some((node) => node.agent === agent || node.keen?.isRootAgent) ||
      ["'", '"'].some((quote) => sources.includes(quote + agent + quote));
    const isAwaited = sources.includes('getRootAgentPrompt') || (rootAgents.size === 0 && agents.length > 0);
    if (others.length > 0) warn(ambiguousAgentMessage([agent, ...others]));
    else if (isAwaited && !isRead)
      warn(
        `The run's message goes to the agent "${agent}", which no node or script here names. Set rootAgent in ${keenSettingsFile}.`,
      );
  }
}

/** The nodes that follow `start` in its own flow. Calls, branches and tools are left out, unless they are in `also`. */
function nodesFrom({ nodes }: Workflow, start: string, also: string[]): WorkflowNode[] {
  const keys = new Set([start]);
  for (const key of keys) {
    const node = nodes.get(key);
    for (const { to, kind } of node ? edgesOf(node) : [])
      if (also.includes(kind) || !['flow', 'tool', 'branch'].includes(kind)) keys.add(to);
  }
  return [...keys].flatMap((key) => nodes.get(key) ?? []);
}

export function sourcesOf(bundle: Bundle, node: WorkflowNode): string[] {
  const file = node.type === 'script' && node.script && flowScriptPath(node.script);
  return file && bundle.files.has(file) ? linkFlowScript(bundle, file).modules.map(({ source }) => source) : [];
}
