import { asError, StepwrightError, Stop } from '../../core/errors.ts';
import { isObject, mapText, own } from '../../core/json.ts';
import { withSandbox } from '../../sandbox/host/pool.ts';
import type { FlowJob } from '../../sandbox/messages.ts';
import { builtFiles } from '../../workflow/bundle/built.ts';
import {
  flowScriptPath,
  linkFlowScript,
  missingScriptMessage,
  packagePrefix,
  scriptOutsideMessage,
} from '../../workflow/bundle/flow-modules.ts';
import { asText, expand, expandText, solePlaceholder } from '../../workflow/expressions/templates.ts';
import { followsKeen, type ScriptNode } from '../../workflow/model/graph.ts';
import type { ScriptContext } from '../context.ts';
import { retryOf } from '../scripts/retry.ts';
import { readExecValue } from '../scripts/return-value.ts';
import { jobBase, scriptTimeLimit, startScript, type Returned } from '../scripts/script.ts';
import { failNode, follow, rejectionOf, stepErrorOf, type Located, type NodeResult } from '../state/node-result.ts';
import { ScriptNotRun } from '../state/once.ts';
import { sessionIdOf, toolOptionsOf } from './llm/keen-tools.ts';

export async function runScriptNode(context: ScriptContext, node: ScriptNode): Promise<NodeResult> {
  let job: FlowJob | undefined;
  try {
    job = await jobOf(context, node);
    const outcome = await run(context, node, job);
    const { data, returned } = readExecValue(context, outcome);
    await context.once.markDone(returned);
    return { ...follow(node.next), data, returned, agentWrites: outcome.agentWrites };
  } catch (thrown) {
    if (thrown instanceof Stop) throw thrown;
    const error: Error & Located = asError(thrown);
    const failure = stepErrorOf(context, node, Object.assign(error, { file: error.file ?? job?.script }));
    const rejection = rejectionOf(context, failure);
    if (rejection) return context.once.releaseIfHeld().then(() => rejection);
    const again =
      error instanceof ScriptNotRun
        ? undefined
        : ((await context.debug(failure, job?.props)) ?? retryOf(context, node, failure, error));
    return again ?? failNode(node, failure, 'script_error', context.data);
  }
}

async function jobOf(context: ScriptContext, node: ScriptNode): Promise<FlowJob> {
  const { bundle, secrets, workflow } = context;
  const scopes = await context.scopesFor([node.script, node.props]);
  const written = expandText(node.script, scopes);
  const script = flowScriptPath(written);
  if (!script || !bundle.files.has(script)) {
    throw new StepwrightError(
      'ScriptNotFound',
      script ? missingScriptMessage(bundle, script) : scriptOutsideMessage(written),
    );
  }
  const { modules, problems } = linkFlowScript(bundle, script);
  if (problems[0]) {
    const { message, file, line } = problems[0];
    throw Object.assign(new StepwrightError('InvalidScript', message), { file, line });
  }

  // Tokens are activated before placeholders are expanded, so that a token in data (a JSON file too) stays plain text.
  const activate = (authored: string): string => secrets.tokens.activate(authored);
  const props = Object.entries(node.props).map(([name, value]) => {
    const template = mapText(value ?? '', activate);
    // In Keen, a prop that is one placeholder keeps its type.
    if (workflow.keen?.hasOlderScripts === false && solePlaceholder(template))
      return [name, expand(template, scopes)] as const;
    return [
      name,
      typeof template === 'string' ? expandText(template, scopes) : asText(expand(template, scopes)),
    ] as const;
  });
  const args = node.toolOf && own(context.data.variables, 'args');
  const usesPackages = modules.some(({ imports }) => imports.some(([, name]) => name.startsWith(packagePrefix)));
  return {
    ...jobBase(context, script),
    ...(await keenFieldsOf(context)),
    // The author's props come last, so that a model cannot replace one.
    props: { ...(isObject(args) && args), ...Object.fromEntries(props) },
    packages: usesPackages ? bundle.files.get(builtFiles.packages)?.toString() : undefined,
    modules: modules.map((module) =>
      module.file.endsWith('.json') ? module : { ...module, source: activate(module.source) },
    ),
  };
}

async function keenFieldsOf(context: ScriptContext): Promise<Partial<FlowJob>> {
  const { workflow, request, flowContext } = context;
  if (!workflow.keen) return {};
  const [isCurrent, settings] = [followsKeen(workflow), { ...workflow.keen.settings, ...request.settings }];
  return {
    keen: {
      isCurrent,
      hasOlderScripts: workflow.keen.hasOlderScripts,
      settings,
      toolOptions: await toolOptionsOf(context),
    },
    ...(isCurrent && { flowContext: { ...flowContext, sessionId: await sessionIdOf(context) } }),
  };
}

function run(context: ScriptContext, node: ScriptNode, job: FlowJob): Promise<Returned> {
  return withSandbox('flow', async (sandbox) => {
    await sandbox.prepare(context.signal);
    await context.once.reserve(node.once, context.scopesFor);
    using limit = scriptTimeLimit(context.clock, node.timeoutMs);
    try {
      return await startScript(context, sandbox, job, AbortSignal.any([context.signal, limit.signal])).returned;
    } finally {
      await context.files.endStep();
    }
  });
}
