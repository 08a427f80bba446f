import { Stop } from '../../core/errors.ts';
import { MissingValueError } from '../../storage/values.ts';
import type { WorkflowNode } from '../../workflow/model/graph.ts';
import type { NodeContext } from '../context.ts';
import { failNode, stepErrorOf, type NodePause, type NodeResult } from '../state/node-result.ts';
import { runBatchNode } from './batch.ts';
import { runBrowserNode } from './browser.ts';
import { runAssignNode, runCallNode, runConditionNode, runLoopNode, runOutputNode } from './control.ts';
import { runFanOutNode } from './fan-out.ts';
import { runKeenAgent } from './llm/keen-agent.ts';
import { runKeenSummarizer } from './llm/keen-summarizer.ts';
import { runLlmNode } from './llm/llm.ts';
import { runScriptNode } from './script.ts';
import { runAskNode, runWaitNode } from './waiting.ts';

export async function runNode(context: NodeContext, node: WorkflowNode): Promise<NodeResult | NodePause> {
  const failOnBadData = (thrown: unknown): NodeResult => {
    if (thrown instanceof Stop || thrown instanceof MissingValueError) throw thrown;
    return failNode(node, stepErrorOf(context, node, thrown), 'invalid_input', context.data);
  };
  switch (node.type) {
    case 'browser':
      return runBrowserNode(context, node);
    case 'script':
      return runScriptNode(context, node);
    case 'output':
      return runOutputNode(context, node);
    case 'llm': {
      const { keen } = node;
      if (!keen) return runLlmNode(context, node);
      return (keen.isSummarizer ? runKeenSummarizer : runKeenAgent)(context, { ...node, keen });
    }
    case 'assign':
      return runAssignNode(context, node).catch(failOnBadData);
    case 'condition':
      return runConditionNode(context, node).catch(failOnBadData);
    case 'loop':
      return runLoopNode(context, node).catch(failOnBadData);
    case 'call':
      return runCallNode(context, node).catch(failOnBadData);
    case 'wait':
      return runWaitNode(context, node).catch(failOnBadData);
    case 'ask':
      return runAskNode(context, node).catch(failOnBadData);
    case 'batch':
      // Once a batch is under way, an error here is the store's. Like a crash, it leaves the step to be run again.
      return context.state.batch ? runBatchNode(context, node) : runBatchNode(context, node).catch(failOnBadData);
    case 'parallel':
    case 'each':
      return runFanOutNode(context, node).catch(failOnBadData);
  }
}
