// The `suggest` and `script` commands. With --stack they read the stack's runs, but still use the local folder.
import { propose, type ScriptRequest } from '../../shared/authoring/propose.ts';
import { writeInto } from '../../shared/authoring/write-files.ts';
import { suggestionsFor, type Suggestion } from '../../shared/authoring/suggest.ts';
import { InputError } from '../../shared/core/errors.ts';
import { workflowNameOf } from '../../shared/workflow/bundle/folder.ts';
import { CommandAudit } from '../audit.ts';
import { loadWorkflow } from '../load-workflow.ts';
import { openRuntime, type RuntimeFlags } from '../open-runtime.ts';
import type { RunFlags } from '../run-flags.ts';
import { indent, log, print, printJson, warn } from '../terminal.ts';
import { runLoaded } from './run.ts';

export async function suggest(location: string, flags: RuntimeFlags): Promise<number> {
  const found = loadWorkflow(location);
  using runtime = await openRuntime(flags);
  const suggestions = await suggestionsFor(runtime.stores.storage, found);
  if (flags.json) printJson(suggestions);
  else if (suggestions.length === 0) print('The workflow has no browser node.');
  else for (const suggestion of suggestions) print(describe(suggestion));
  return 0;
}

function describe({ node, state, reason, saves }: Suggestion): string {
  const saving =
    saves.modelCalls > 0
      ? ` A script would save ${saves.modelCalls} model calls and ${(saves.ms / 1000).toFixed(1)} s in each step.`
      : '';
  return `${node}: ${state.replaceAll('_', ' ')}.${saving}${state === 'scripted' ? '' : `\n${indent(reason)}`}`;
}

type ScriptFlags = RunFlags & ScriptRequest & { write?: boolean; verify?: boolean };

export async function script(location: string, node: string, flags: ScriptFlags): Promise<number> {
  if (flags.verify && flags.stack !== undefined)
    throw new InputError('--verify runs on this machine. Leave out --stack, or deploy and use "run".');
  using runtime = await openRuntime(flags);
  const { script, files, runs, diff, folder } = await propose(runtime.stores.storage, location, node, flags);
  const written = !flags.repair || flags.write === true;
  const note = {
    action: 'edit',
    detail: `Wrote ${script} in a local folder`,
    workflow: workflowNameOf(folder),
  } as const;
  if (written) await new CommandAudit(runtime.stores.storage).record(note, () => writeInto(folder, files));

  if (flags.json && !flags.verify) printJson({ node, script, runs, diff, written });
  else (flags.verify ? log : print)(diff.trimEnd());
  const source = `${runs.length} ${runs.length === 1 ? 'run' : 'runs'}`;
  log(
    written
      ? `Wrote ${script} from ${source}. Read it before you rely on it.`
      : `This repair is based on ${source}. Add --write to apply it.`,
  );
  if (!flags.verify) return 0;

  warn('Verifying runs the whole workflow, and acts on the real site: whatever it submits is submitted.');
  return await runLoaded(loadWorkflow(folder, files), flags, async (store, exitCode) => {
    const steps = (await Array.fromAsync(store.events.after(0)))
      .filter((event) => event.type === 'step.completed' || event.type === 'step.failed')
      .filter((step) => step.node === node.normalize('NFC'));
    const problem =
      steps.length === 0
        ? 'the run did not reach the node'
        : steps.some(({ error, modelCalls }) => error ?? modelCalls)
          ? 'the script failed, or needed the model'
          : undefined;
    log(
      problem ? `Not verified: ${problem}.` : 'Verified: the script completed its node with no model.',
      problem ? 'red' : 'green',
    );
    return exitCode || Number(problem !== undefined);
  });
}
