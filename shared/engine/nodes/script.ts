import { asError, StepwrightError, Stop } from '../../core/errors.ts';
import { mapText } from '../../core/json.ts';
import { withSandbox } from '../../sandbox/host/pool.ts';
import type { FlowJob } from '../../sandbox/messages.ts';
import { builtFiles } from '../../workflow/bundle/built.ts';
import {
  flowScriptPath,
  linkFlowScript,
  missingScript,
  packagePrefix,
  scriptOutside,
} from '../../workflow/bundle/flow-modules.ts';
import type { ScriptNode } from '../../workflow/model/graph.ts';
import { asText, expand, expandText } from '../../workflow/expressions/templates.ts';
import { debugFailure } from '../scripts/debug.ts';
import type { Flow } from '../step/flow.ts';
import { Refused } from '../state/once.ts';
import { retryOf } from '../scripts/retry.ts';
import { readExecValue } from '../scripts/return-value.ts';
import { scopesFor } from '../scopes.ts';
import { jobBase, startScript, timeLimit, type Returned } from '../scripts/script.ts';
import { failWith, onward, stepErrorOf, type Located, type Visit } from '../state/node-result.ts';

export async function visitScriptNode(flow: Flow, node: ScriptNode, signal: AbortSignal): Promise<Visit> {
  let job: FlowJob | undefined;
  try {
    job = await jobOf(flow, node);
    const outcome = await run(flow, node, job, signal);
    const { data, returned } = readExecValue(flow, outcome);
    await flow.once.markDone(returned);
    return { ...onward(node), data, returned, agentWrites: outcome.agentWrites };
  } catch (thrown) {
    if (thrown instanceof Stop) throw thrown;
    const error: Error & Located = asError(thrown);
    const failure = stepErrorOf(flow, node, Object.assign(error, { file: error.file ?? job?.script }));
    const again =
      error instanceof Refused
        ? undefined
        : ((await debugFailure(flow, failure, job?.props, signal)) ?? retryOf(flow, node, failure, error));
    return again ?? failWith(node, failure, 'script_error', flow.data);
  }
}

async function jobOf(flow: Flow, node: ScriptNode): Promise<FlowJob> {
  const { bundle, secrets } = flow;
  const scopes = await scopesFor(flow, [node.script, node.props]);
  const written = expandText(node.script, scopes);
  const script = flowScriptPath(written);
  if (!script || !bundle.files.has(script)) {
    throw new StepwrightError('ScriptNotFound', script ? missingScript(bundle, script) : scriptOutside(written));
  }
  const {
    modules,
    problems: [problem],
  } = linkFlowScript(bundle, script);
  if (problem)
    throw Object.assign(new StepwrightError('InvalidScript', problem.message), {
      file: problem.file,
      line: problem.line,
    });

  // Tokens are activated before data comes in, so that one in the data stays text. JSON is data too.
  const activate = (authored: string): string => secrets.tokens.activate(authored);
  const props = Object.entries(node.props).map(([name, value]) => {
    const template = mapText(value ?? '', activate);
    return [
      name,
      typeof template === 'string' ? expandText(template, scopes) : asText(expand(template, scopes)),
    ] as const;
  });
  const usesPackages = modules.some(({ imports }) => imports.some(([, name]) => name.startsWith(packagePrefix)));
  return {
    ...jobBase(flow, script),
    props: Object.fromEntries(props),
    packages: usesPackages ? bundle.files.get(builtFiles.packages)?.toString() : undefined,
    modules: modules.map((module) =>
      module.file.endsWith('.json') ? module : { ...module, source: activate(module.source) },
    ),
  };
}

function run(flow: Flow, node: ScriptNode, job: FlowJob, signal: AbortSignal): Promise<Returned> {
  return withSandbox('flow', async (sandbox) => {
    await sandbox.prepare(signal);
    await flow.once.take(node);
    using limit = timeLimit(node.timeoutMs);
    try {
      return await startScript(flow, sandbox, job, AbortSignal.any([signal, limit.signal])).returned;
    } finally {
      await flow.files.endStep();
    }
  });
}
