import { fileTools, uploadTool } from '../../agent/file-tools.ts';
import { lookingTools } from '../../agent/looking-tools.ts';
import { runTurns } from '../../agent/loop.ts';
import { PageTools } from '../../agent/page-tools.ts';
import { visibleTransition } from '../browser/routing.ts';
import type { Visit } from '../state/node-result.ts';
import { briefing, type Occasion } from './briefing.ts';
import { giveUpTool, transitionTool } from './endings.ts';
import { startOf } from './recording.ts';
import { atThePage, type ModelStep } from './model-step.ts';

/** Lets the model work on the live page until it takes a transition. */
export function takeOver(step: ModelStep, occasion: Occasion): Promise<Visit> {
  const { flow, node, browser } = step;
  const { data } = occasion;
  flow.events.emit('model.started', node.key, { model: step.model, ...startOf(flow, node, occasion) });

  return atThePage(step, (place) => {
    const { surface, disclosure } = place;
    const pageTools = new PageTools(surface, disclosure);
    // An author who wrote no instructions has asked for nothing to be done.
    const acting = node.instructions ? [...pageTools.all, uploadTool(flow.files, pageTools)] : [];
    const others = [...acting, ...lookingTools(surface, disclosure), ...fileTools(flow.files, disclosure), giveUpTool];
    const tools = [...(node.once === undefined ? others : []), transitionTool(step, occasion, place)];

    // Where only selectors lead on, they say when the work is done.
    const endsByItself = async (): Promise<Visit | undefined> => {
      if (surface.dialog || !flow.hasActed || !node.transitions.every(({ selector }) => selector)) return undefined;
      const next = await visibleTransition(node, browser);
      return next && { next, data };
    };
    const task = briefing(flow, node, occasion, disclosure);
    const maxTurns = node.maxTurns ?? flow.workflow.maxTurns;
    return runTurns(
      {
        task,
        tools,
        maxTurns,
        endsByItself,
        reminder: 'Nobody reads your text. Call a tool: take_transition when you are done.',
      },
      place,
    );
  });
}
