import { fileTools } from '../../agent/file-tools.ts';
import { keyboardTools } from '../../agent/keyboard-tools.ts';
import { runTurns } from '../../agent/loop.ts';
import { PageTools } from '../../agent/page-tools.ts';
import { pdfTool } from '../../agent/pdf-tool.ts';
import { pointerTools } from '../../agent/pointer-tools.ts';
import { longPageTools, readOnlyTools } from '../../agent/read-only-tools.ts';
import { uploadTool } from '../../agent/upload-tool.ts';
import { visibleTransition } from '../browser/routing.ts';
import type { NodeResult } from '../state/node-result.ts';
import { briefing, type ModelTask } from './briefing.ts';
import { giveUpTool, transitionTool } from './ending-tools.ts';
import { withAgentPage, type ModelStep } from './model-step.ts';
import { recordStart } from './recording.ts';

/** Lets the model work on the live page until it takes a transition. */
export function takeOver(step: ModelStep, task: ModelTask): Promise<NodeResult> {
  const { context, node, browser } = step;
  const { data } = task;
  context.events.emit({
    type: 'model.started',
    node: node.key,
    model: step.model,
    ...recordStart(context, node, task),
  });

  return withAgentPage(step, (agent) => {
    const { agentPage, secretFilter } = agent;
    const pageTools = new PageTools(agentPage, secretFilter);
    const savePdf = async (name: string, pdf: Buffer): Promise<string> => {
      const path = await context.files.addDownload(context.secrets.mask(name), pdf);
      context.events.emit({ type: 'browser.download', node: node.key, path });
      return path;
    };
    const acting = [
      ...pageTools.all,
      ...pointerTools(pageTools),
      ...keyboardTools(pageTools, agentPage, secretFilter),
      uploadTool(context.files, pageTools),
      pdfTool(pageTools, agentPage, secretFilter, savePdf),
    ];
    // An author who wrote no instructions has asked for nothing to be done.
    const others = [
      ...(node.instructions ? acting : []),
      ...readOnlyTools(agentPage, secretFilter),
      ...fileTools(context.files, secretFilter, context.signal),
      giveUpTool,
    ];
    const tools = [
      ...(node.once === undefined ? others : []),
      ...longPageTools(agentPage),
      transitionTool(step, task, agent),
    ];

    // If every transition has a selector, the work is done as soon as one of them is visible.
    const checkFinished = async (): Promise<NodeResult | undefined> => {
      if (agentPage.dialog || !context.hasActed() || !node.transitions.every(({ selector }) => selector))
        return undefined;
      const route = await visibleTransition(node, browser);
      return route && { ...route, data };
    };
    const maxTurns = node.maxTurns ?? context.workflow.maxTurns;
    const reminder = 'Nobody reads your text. Call a tool: take_transition when you are done.';
    return runTurns(
      { task: briefing(context, node, task, secretFilter), tools, maxTurns, checkFinished, reminder },
      agent,
    );
  });
}
