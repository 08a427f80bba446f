import { AgentPage } from '../../agent/agent-page.ts';
import type { AgentSetup } from '../../agent/loop.ts';
import { ModelError } from '../../agent/model.ts';
import { SecretFilter } from '../../agent/secret-filter.ts';
import type { LiveBrowser } from '../../browser/session/live-browser.ts';
import { abortable } from '../../core/async.ts';
import type { Clock, Deadline } from '../../core/clock.ts';
import { formatDuration } from '../../core/duration.ts';
import { cutText } from '../../core/text.ts';
import type { BrowserNode } from '../../workflow/model/graph.ts';
import { hiddenDuring } from '../browser/failure-capture.ts';
import type { PageContext } from '../context.ts';
import { scriptSourceOf } from './briefing.ts';

/** A browser node's step, from the point at which a model comes into it. */
export interface ModelStep {
  context: PageContext;
  node: BrowserNode;
  browser: LiveBrowser;
  model: string;
  /** How long the model may take, from now. */
  allowedMs: number;
}

export function modelTimeLimit(clock: Clock, ms: number): Deadline {
  const limit = formatDuration(Math.max(Math.round(ms), 0));
  const message = `The model passed its time limit of ${limit}. Raise the node's timeout, or split the node.`;
  return clock.deadline(ms, () => new ModelError(message));
}

/** Gives the model access to the page while `work` runs. Afterwards, none of the model's calls reaches the browser. */
export async function withAgentPage<T>(step: ModelStep, work: (agent: AgentSetup) => Promise<T>): Promise<T> {
  const { context, browser } = step;
  const [{ secrets, events, beforeOutwardCall }, node] = [context, step.node.key];
  const stopped = new AbortController();
  using limit = modelTimeLimit(context.clock, step.allowedMs);
  using memoryLimit = browser.memory.limitStep();
  const signal = AbortSignal.any([context.signal, limit.signal, memoryLimit.signal, stopped.signal]);
  browser.downloads.beginStep();
  const secretFilter = new SecretFilter(
    secrets,
    `${step.node.instructions ?? ''}\n${scriptSourceOf(context, step.node)}`,
    hiddenDuring(context),
  );
  context.observer.onHidden(hiddenDuring(context));
  const onAction: AgentSetup['onAction'] = (tool, result) => {
    // Only an action in the browser has effects.
    if (result.action && 'sent' in result.action)
      context.observer.onAction('model', result.action, result.hasFailed ?? false);
    if (!result.hasFailed) return events.emit({ type: 'model.action', node, ...result.action, ok: true });
    const action = result.action ?? { tool: cutText(tool, 100) };
    events.emit({ type: 'model.action', node, ...action, ok: false, error: result.text });
  };

  try {
    const callModel = await context.models.connect(step.model);
    const host = { browser, secrets, secretFilter, beforeOutwardCall };
    await using agentPage = await AgentPage.open(host, (reason) => stopped.abort(reason));
    let lastPage = '';
    const onPage = (): void => {
      const marks = agentPage.snapshot.marks.filter(([, name]) => !secretFilter.containsSecret(name));
      const page = { url: cutText(agentPage.page.url(), 2000), marks };
      if (!agentPage.dialog && lastPage !== (lastPage = JSON.stringify(page)))
        events.emit({ type: 'model.page', node, ...page });
    };
    const result = await abortable(work({ callModel, agentPage, secretFilter, signal, onAction, onPage }), signal);
    await abortable(browser.downloads.endStep(), signal);
    return result;
  } finally {
    if (signal.aborted) void browser.downloads.cancel();
    stopped.abort(new ModelError('The step has ended.'));
    await context.files.endStep();
  }
}
