// The question with which a step hands its page to a person.
import { randomBytes } from 'node:crypto';
import type { CallHistory } from '../../browser/guard/call-history.ts';
import type { StepError, Takeover } from '../../contract/run.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { modelTokenPattern } from '../../credentials/credential.ts';
import { locatorCode } from '../../playwright/host/server.ts';
import { nodeOf, type WorkflowNode } from '../../workflow/model/graph.ts';
import type { PageContext } from '../context.ts';
import type { NodePause } from '../state/node-result.ts';
import { keepingPage } from '../state/page-keeping.ts';

/** What a person can answer, besides `to:` and a node's key. */
export const [again, done] = ['again', 'done'] as const;
export const toPrefix = 'to:';

export interface Cause {
  why: 'failure' | 'request';
  error?: StepError;
  history?: CallHistory;
}

export async function invite(context: PageContext, node: WorkflowNode, cause: Cause): Promise<NodePause> {
  const { error, history } = cause;
  const calls = (history?.calls ?? []).slice(-20).map(({ method, selector, value, end }) => {
    return `${[method, selector && locatorCode(selector), value]
      .filter(Boolean)
      .map((part = '') => cutText(part, 200))
      .join(' ')}${end === 'done' ? '' : ` (${end})`}`;
  });
  const takeover: Takeover = context.secrets.maskMessage({
    ...baseTakeover(context, cause.why),
    error: error ?? null,
    calls,
    sent: (history?.sent ?? []).slice(-20).map((request) => cutText(request, 500)),
    mayHaveSent: context.hasActed() && 'idempotent' in node && !node.idempotent,
    choices: choicesAt(context, node, cause.why),
  });
  const text = error
    ? `"${node.name}" has failed, and needs a person: ${error.message.split('\n')[0]}`
    : `The run is paused before "${node.name}".`;
  return inviteAgain(context, node, { text, takeover });
}

/** Asks with a new id and a new deadline. */
export async function inviteAgain(
  context: PageContext,
  node: WorkflowNode,
  { text, takeover }: { text: string; takeover: Takeover },
): Promise<NodePause> {
  const schema = { type: 'string', enum: takeover.choices.map(({ answer }) => answer) };
  const wording = await context.values.write({ text, schema, secret: false, takeover });
  const [id, { isPageRemote }] = [randomBytes(6).toString('hex'), context];
  const question = { id, wording, needsPage: true, isPageRemote, takeover: takeover.why };
  const keepPageMs = 'keepPageMs' in node ? node.keepPageMs : undefined;
  return {
    kind: 'pause',
    pause: { ...keepingPage(context, keepPageMs ?? limits.defaultAnswerMs, keepPageMs), question },
  };
}

export function baseTakeover({ bundle, secrets, flowId }: PageContext, why: Takeover['why']): Takeover {
  const written = [...bundle.files.values()].flatMap((bytes) => [
    ...bytes.toString().matchAll(new RegExp(modelTokenPattern, 'g')),
  ]);
  // A profile may hold more than this workflow is meant to use.
  const credentials = [...new Set(written.map(([, , key = '']) => key))].filter((key) => secrets.has(key)).sort();
  return { flow: flowId, why, error: null, calls: [], sent: [], mayHaveSent: false, choices: [], credentials };
}

function choicesAt({ workflow, state }: PageContext, node: WorkflowNode, why: Cause['why']): Takeover['choices'] {
  const rerun = { answer: again, label: why === 'failure' ? 'Run the step again' : `Continue with "${node.name}"` };
  if (node.type !== 'browser') return [rerun];
  const onward = [...new Set(node.transitions.map(({ to }) => to))].map((to) => ({
    answer: toPrefix + to,
    label: `I did this step. Go to "${nodeOf(workflow, to).name}"`,
  }));
  const isItem = state.batch?.path?.kind === 'flow';
  const ending =
    isItem || onward.length === 0 ? [{ answer: done, label: isItem ? 'I did the whole item' : 'I did this step' }] : [];
  return why === 'failure' ? [...onward, ...ending, rerun] : [rerun, ...onward, ...ending];
}
