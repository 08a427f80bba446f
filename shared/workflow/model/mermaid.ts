import { edgesOf, type Workflow } from './graph.ts';

export function toMermaid(workflow: Workflow): string {
  // A key could be a Mermaid keyword, such as `end`, so nodes get numbered ids.
  const ids = new Map([...workflow.nodes.keys()].map((key, index) => [key, `n${index}`]));
  const lines = ['flowchart TD'];
  for (const key of workflow.entries.values()) lines.push(`start((" ")) --> ${ids.get(key)}`);
  for (const node of workflow.nodes.values()) {
    const name = quote(node.name);
    lines.push(`${ids.get(node.key)}${node.type === 'output' ? `([${name}])` : `[${name}]`}`);
  }
  for (const node of workflow.nodes.values()) {
    for (const {
      to,
      kind,
      label = ['else', 'body', 'flow', 'branch', 'setup', 'check', 'summary'].includes(kind) ? kind : '',
    } of edgesOf(node)) {
      const arrow = kind === 'error' ? '-.->|error|' : `-->${label ? `|${quote(label)}|` : ''}`;
      lines.push(`${ids.get(node.key)} ${arrow} ${ids.get(to)}`);
    }
  }
  if (workflow.onBrowserLost) lines.push(`lost{{"browser lost"}} -.-> ${ids.get(workflow.onBrowserLost)}`);
  if (workflow.finally) lines.push(`finally{{"finally"}} -.-> ${ids.get(workflow.finally)}`);
  return lines.join('\n  ');
}

function quote(text: string): string {
  return `"${text.replace(/\s+/g, ' ').replace(/["#&<>`|%]/g, (character) => `#${character.charCodeAt(0)};`)}"`;
}
