import { Stop } from '../../core/errors.ts';
import type { Pause } from '../../storage/run-items.ts';
import type { WorkflowNode } from '../../workflow/model/graph.ts';
import type { Flow } from '../step/flow.ts';
import { failNode, type Visit } from '../state/node-result.ts';
import { visitAskNode } from './ask.ts';
import { visitBrowserNode, type StepClock } from './browser.ts';
import { visitAssignNode, visitCallNode, visitConditionNode, visitLoopNode } from './control.ts';
import { visitFanOutNode } from './fan-out.ts';
import { visitLlmNode } from './llm.ts';
import { visitOutputNode } from './output.ts';
import { visitScriptNode } from './script.ts';
import { visitWaitNode } from './wait.ts';

export async function visitNode(flow: Flow, node: WorkflowNode, clock: StepClock): Promise<Visit | { pause: Pause }> {
  const { signal } = clock;
  const unlessTheDataIsWrong = (thrown: unknown): Visit => {
    if (thrown instanceof Stop) throw thrown;
    return failNode(flow, node, thrown, 'invalid_input');
  };
  switch (node.type) {
    case 'browser':
      return visitBrowserNode(flow, node, clock);
    case 'script':
      return visitScriptNode(flow, node, signal);
    case 'output':
      return visitOutputNode(flow, node);
    case 'llm':
      return visitLlmNode(flow, node, signal);
    case 'assign':
      return visitAssignNode(flow, node).catch(unlessTheDataIsWrong);
    case 'condition':
      return visitConditionNode(flow, node).catch(unlessTheDataIsWrong);
    case 'loop':
      return visitLoopNode(flow, node).catch(unlessTheDataIsWrong);
    case 'call':
      return visitCallNode(flow, node).catch(unlessTheDataIsWrong);
    case 'wait':
      return visitWaitNode(flow, node).catch(unlessTheDataIsWrong);
    case 'ask':
      return visitAskNode(flow, node).catch(unlessTheDataIsWrong);
    case 'parallel':
    case 'each':
      return visitFanOutNode(flow, node).catch(unlessTheDataIsWrong);
  }
}
