// Reports what a Keen node asks for and Stepwright would not do.
import { own } from '../../core/json.ts';
import { asText } from '../expressions/templates.ts';
import type { Bundle } from '../bundle/bundle.ts';
import type { Workflow } from '../model/graph.ts';
import type { Reporter } from '../parse/document.ts';
import type { FlowFile, KeenNode } from './flow-file.ts';
import { sourcesOf } from './root-agent.ts';
import { kindOf, listIn, listPattern, withoutBraces } from './translate.ts';

const withErrorEdge = [
  'scriptNode',
  'agentNode',
  'summarizerNode',
  'runFlowNode',
  'parallelInNode',
  'parallelContextNode',
];

export function checkNode(node: KeenNode, { document, nodes }: FlowFile): void {
  const { settings, path } = node;
  const kind = kindOf(node) ?? '';
  const isSummarizer = (id: string): boolean => id.startsWith('summarizerNode') && nodes.some((each) => each.id === id);
  const isOneSummarizer = (ids: string[]): boolean => ids.length <= 1 && ids.every(isSummarizer);
  const report = (message: string): void => document.report(path, message);

  if (node.summary.length > 0 && (kind !== 'agentNode' || !isOneSummarizer(node.summary)))
    report('A summary edge leads from an agentNode to one summarizerNode. Correct it, or remove it.');
  if (kind === 'summarizerNode' && (!isOneSummarizer(node.error) || fallsBackOnItself(node, nodes)))
    report("A summarizer's error edge leads to one other summarizerNode, and never back. Correct it, or remove it.");
  if ([...node.next_1, ...node.next_2, ...(kind === 'summarizerNode' ? [] : node.error)].some(isSummarizer))
    report("Only a summary edge, or another summarizer's error edge, can lead to a summarizerNode. Remove this edge.");
  if (node.error.length > 0 && !withErrorEdge.includes(kind))
    document.report(path, `A ${kind} has no error edge, so this one is never taken. Remove it.`, 'warning');

  if (kind === 'loopNode' && withoutBraces(settings.setto).startsWith('session.'))
    report('A loop that sets a key of the session is not supported. Set a key of the dictionary.');
  for (const pair of kind === 'assignmentNode' ? [settings.keyValuePairs ?? []].flat() : []) {
    const value = asText(own(pair, 'value'));
    if (listPattern.test(value) && !listIn(value))
      report(`${value} is not supported. Write the list as JSON, such as \${Array(["a", 2])}.`);
  }
}

export function checkScripts(bundle: Bundle, { nodes }: Workflow, document: Reporter): void {
  for (const node of nodes.values()) {
    const [path, sources] = [['nodes', node.key], sourcesOf(bundle, node).join('\n')];
    if (/\baffectDB\s*:\s*true\b/.test(sources))
      document.report(
        path,
        "This node's script passes affectDB to deleteChannel, which is not supported. To forget a conversation, use a new session id, or delete its runs.",
      );
  }
}

function fallsBackOnItself(node: KeenNode, nodes: KeenNode[]): boolean {
  const reached = new Set(node.error);
  for (const id of reached) for (const next of nodes.find((each) => each.id === id)?.error ?? []) reached.add(next);
  return reached.has(node.id);
}
