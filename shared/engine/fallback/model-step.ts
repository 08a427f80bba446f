import { Disclosure } from '../../agent/disclosure.ts';
import type { Workplace } from '../../agent/loop.ts';
import { ModelError } from '../../agent/model.ts';
import { Surface } from '../../agent/agent-page.ts';
import type { LiveBrowser } from '../../browser/session/live-browser.ts';
import { abortable } from '../../core/async.ts';
import { cutText } from '../../core/text.ts';
import type { BrowserNode } from '../../workflow/model/graph.ts';
import { modelTimeLimit } from './flow-model.ts';
import type { Flow } from '../step/flow.ts';
import { scriptSourceOf } from './briefing.ts';

/** A browser node's step, from where a model comes into it. */
export interface ModelStep {
  flow: Flow;
  node: BrowserNode;
  browser: LiveBrowser;
  model: string;
  signal: AbortSignal;
  /** How long the model may take, from now. */
  allowedMs: number;
}

/** Sets the model before the page. When this settles, nothing of the model's reaches the browser any more. */
export async function atThePage<T>(step: ModelStep, work: (place: Workplace) => Promise<T>): Promise<T> {
  const { flow, node, browser } = step;
  const { secrets, events } = flow;
  const stopped = new AbortController();
  using limit = modelTimeLimit(step.allowedMs);
  const signal = AbortSignal.any([step.signal, limit.signal, stopped.signal]);
  const disclosure = new Disclosure(secrets, `${node.instructions ?? ''}\n${scriptSourceOf(flow, node)}`);
  const onAction: Workplace['onAction'] = (tool, { action, text, hasFailed = false }) =>
    events.emit('model.action', node.key, {
      tool: cutText(tool, 100),
      ...action,
      ok: !hasFailed,
      ...(hasFailed && { error: text }),
    });

  try {
    const ask = await flow.model.connect(step.model);
    const host = { browser, secrets, disclosure, beforeOutwardCall: () => flow.beforeOutwardCall() };
    await using surface = await Surface.open(host, (reason) => stopped.abort(reason));
    let lastPage = '';
    const onPage = (): void => {
      const marks = surface.snapshot.marks.filter(([, name]) => !disclosure.holdsASecret(name));
      const page = { url: cutText(surface.page.url(), 2000), marks };
      if (!surface.dialog && lastPage !== (lastPage = JSON.stringify(page))) events.emit('model.page', node.key, page);
    };
    return await abortable(work({ ask, surface, disclosure, signal, onAction, onPage }), signal);
  } finally {
    if (signal.aborted) void browser.downloads.cancel();
    stopped.abort(new ModelError('The step has ended.'));
    await flow.files.endStep();
  }
}
