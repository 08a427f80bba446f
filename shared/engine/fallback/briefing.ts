// What the model is told about the node that it works on.
import { describeCallHistory, describeData, fenced, sections } from '../../agent/prompts.ts';
import type { SecretFilter } from '../../agent/secret-filter.ts';
import type { CallHistory } from '../../browser/guard/call-history.ts';
import type { StepError } from '../../contract/run.ts';
import { mapText, type Json, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { renderInstructions } from '../../workflow/expressions/instructions.ts';
import { nodeOf, type BrowserNode } from '../../workflow/model/graph.ts';
import { slugOf } from '../../workflow/model/slug.ts';
import type { PageContext } from '../context.ts';
import type { FlowData } from '../state/flow-data.ts';

/** Why the model is called, and what is known of the step by then. */
export interface ModelTask {
  why: 'instructions' | 'routing' | 'fallback';
  /** The variables as they now are. */
  data: FlowData;
  args: JsonObject | undefined;
  history?: CallHistory;
  /** What the script returned, when the model is to choose the transition. */
  returned?: Json | undefined;
  /** How the script failed, when the model is to finish its work. */
  error?: StepError;
}

export function scriptSourceOf({ bundle }: PageContext, { script }: BrowserNode): string {
  return (script === undefined ? undefined : bundle.files.get(script)?.toString()) ?? '';
}

/** The node, its instructions and its script's JSDoc. */
export function describeNode(
  context: PageContext,
  node: BrowserNode,
  scope: JsonObject,
): Record<string, string | undefined> {
  const activate = (authored: string): string => context.secrets.tokens.activate(authored);
  const jsDoc = scriptSourceOf(context, node)
    .match(/\/\*\*[^]*?\*\//g)
    ?.join('\n');
  return {
    'The node': [node.name, node.description].filter(Boolean).join(': '),
    Instructions: node.instructions && renderInstructions(node.instructions, scope, activate),
    "The JSDoc of the node's script": jsDoc && fenced(cutText(activate(jsDoc), limits.errorTextBytes)),
  };
}

export function briefing(context: PageContext, node: BrowserNode, task: ModelTask, secretFilter: SecretFilter): string {
  const { why, data, args = {}, history, returned, error } = task;
  const { secrets } = context;
  const show = (values: JsonObject): string | undefined =>
    describeData(mapText(values, (text) => secretFilter.mask(text)));
  return sections({
    'Your task': tasks[why],
    ...describeNode(context, node, { ...data.variables, ...args }),
    "The node's inputs": show(args),
    Credentials: [...secretFilter.keys].map((key) => secrets.tokens.placeholder(key)).join(', '),
    'What the script did': history && describeCallHistory(history),
    'What the script returned': why === 'routing' ? show({ output: returned ?? null }) : undefined,
    'How the script failed': error && fenced(`${error.name}: ${error.message}`),
    Transitions: describeTransitions(context, node),
  });
}

const tasks: Record<ModelTask['why'], string> = {
  instructions: 'Follow the instructions. Then call take_transition.',
  routing:
    "The node's script has succeeded, and did not say where to go next. Do nothing again that it has done. Call take_transition.",
  fallback:
    "The node's script has failed. The page is as it left it. Work out how far it got, and do only the rest of the instructions: what it has submitted must not be submitted again. Then call take_transition.",
};

function describeTransitions({ workflow }: PageContext, { transitions }: BrowserNode): string {
  const lines = transitions.map(({ to, description, selector, schema, otherwise }) => {
    const target = nodeOf(workflow, to);
    const when = description ?? target.description ?? target.name;
    const condition = selector
      ? ` (only while ${selector} is visible)`
      : otherwise
        ? ' (when your task is done and no other transition applies)'
        : '';
    const carries = schema ? ` Its output must fit this JSON Schema: ${JSON.stringify(schema)}` : '';
    return `- ${slugOf(target.name)}: ${when}${condition}${carries}`;
  });
  return lines.join('\n') || 'There are none. When you are done, call take_transition without "to".';
}
