// What the model is told about the node that it works on.
import type { Disclosure } from '../../agent/disclosure.ts';
import { describeData, describeTrail, fenced, sections } from '../../agent/prompts.ts';
import type { Trail } from '../../browser/guard/trail.ts';
import { mapText, type Json, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { StepError } from '../../storage/run-items.ts';
import { nodeOf, type BrowserNode } from '../../workflow/model/graph.ts';
import { renderInstructions } from '../../workflow/expressions/instructions.ts';
import { slugOf } from '../../workflow/model/slug.ts';
import type { FlowData } from '../state/flow-data.ts';
import type { Flow } from '../step/flow.ts';

export interface Occasion {
  why: 'instructions' | 'routing' | 'fallback';
  /** The variables as they now are. */
  data: FlowData;
  args: JsonObject | undefined;
  trail?: Trail;
  /** For routing. */
  returned?: Json | undefined;
  /** For a fallback. */
  error?: StepError;
}

export function scriptSourceOf({ bundle }: Flow, { script }: BrowserNode): string {
  return (script === undefined ? undefined : bundle.files.get(script)?.toString()) ?? '';
}

/** The node, its instructions and its script's JSDoc. */
export function describeNode(flow: Flow, node: BrowserNode, scope: JsonObject): Record<string, string | undefined> {
  const activate = (authored: string): string => flow.secrets.tokens.activate(authored);
  const jsDoc = scriptSourceOf(flow, node)
    .match(/\/\*\*[^]*?\*\//g)
    ?.join('\n');
  return {
    'The node': [node.name, node.description].filter(Boolean).join(': '),
    Instructions: node.instructions && renderInstructions(node.instructions, scope, activate),
    "The JSDoc of the node's script": jsDoc && fenced(cutText(activate(jsDoc), limits.errorTextBytes)),
  };
}

export function briefing(flow: Flow, node: BrowserNode, occasion: Occasion, disclosure: Disclosure): string {
  const { why, data, args = {}, trail, returned, error } = occasion;
  const { secrets } = flow;
  const show = (values: JsonObject): string | undefined =>
    describeData(mapText(values, (text) => disclosure.masked(text)));
  return sections({
    'Your task': tasks[why],
    ...describeNode(flow, node, { ...data.variables, ...args }),
    "The node's inputs": show(args),
    Credentials: [...disclosure.keys].map((key) => secrets.tokens.placeholder(key)).join(', '),
    'What the script did': trail && describeTrail(trail),
    'What the script returned': why === 'routing' ? show({ output: returned ?? null }) : undefined,
    'How the script failed': error && fenced(`${error.name}: ${error.message}`),
    Transitions: describeTransitions(flow, node),
  });
}

const tasks: Record<Occasion['why'], string> = {
  instructions: 'Follow the instructions. Then call take_transition.',
  routing:
    "The node's script has succeeded, and did not say where to go next. Do nothing again that it has done. Call take_transition.",
  fallback:
    "The node's script has failed. The page is as it left it. Work out how far it got, and do only the rest of the instructions: what it has submitted must not be submitted again. Then call take_transition.",
};

function describeTransitions({ workflow }: Flow, { transitions }: BrowserNode): string {
  const lines = transitions.map(({ to, description, selector, schema }) => {
    const target = nodeOf(workflow, to);
    const when = description ?? target.description ?? target.name;
    const carries = schema ? ` Its output must fit this JSON Schema: ${JSON.stringify(schema)}` : '';
    return `- ${slugOf(target.name)}: ${when}${selector ? ` (only while ${selector} is visible)` : ''}${carries}`;
  });
  return lines.join('\n') || 'There are none. When you are done, call take_transition without "to".';
}
