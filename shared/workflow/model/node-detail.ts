import { cutText } from '../../core/text.ts';
import { asText } from '../expressions/templates.ts';
import type { WorkflowNode } from './graph.ts';

const maxDetailBytes = 500;

/** The one thing that says most about a node beyond its name and kind, such as a condition's test. */
export function detailOf(node: WorkflowNode): string | null {
  const text = textOf(node);
  return text && cutText(text.replace(/\s+/g, ' ').trim(), maxDetailBytes);
}

function textOf(node: WorkflowNode): string | null {
  switch (node.type) {
    case 'condition':
      return `if ${node.if}`;
    case 'ask':
      return node.question;
    case 'llm':
      return (node.prompts.findLast(({ role }) => role === 'user') ?? node.prompts[0])?.content ?? null;
    case 'output':
      return `outcome: ${node.outcome}`;
    case 'wait':
      return `for ${node.for}${typeof node.for === 'number' ? 's' : ''}`;
    case 'loop':
    case 'each':
      return `for each of ${asText(node.items)}`;
    case 'browser':
      return node.script ? null : (node.instructions ?? null);
    default:
      return null;
  }
}
