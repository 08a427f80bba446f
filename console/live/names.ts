import type { LiveFlow, Workflow } from '../../shared/client/index.ts';

export function nodeName(workflow: Workflow | undefined, key: string): string {
  return workflow?.graph.nodes.find((node) => node.key === key)?.name ?? key;
}

export function flowName(workflow: Workflow | undefined, { kind, index, line, node, name }: LiveFlow): string {
  const which = kind === 'root' ? undefined : (name ?? `${kind === 'lane' ? 'Lane' : 'Branch'} ${(index ?? 0) + 1}`);
  return [which !== nodeName(workflow, node) && which, line !== null && `row ${line}`, nodeName(workflow, node)]
    .filter(Boolean)
    .join(' · ');
}
