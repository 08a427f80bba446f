// Decides from past steps which nodes are worth scripting or repairing.
import { InputError } from '../core/errors.ts';
import type { Storage } from '../storage/ports.ts';
import { versionOf } from '../workflow/bundle/bundle.ts';
import type { BrowserNode } from '../workflow/model/graph.ts';
import type { FoundWorkflow } from '../workflow/validate/find.ts';
import { NotScriptable } from './code.ts';
import { readHistory, type NodeHistory } from './history.ts';
import { draftScript } from './write-script.ts';

export interface Suggestion {
  node: string;
  state: 'ready' | 'not_ready' | 'falls_back' | 'asks_the_model' | 'scripted';
  reason: string;
  steps: number;
  fallbacks: number;
  /** This is a step's average use of the model, which a working script would save. */
  saves: { modelCalls: number; ms: number };
}

export async function suggestionsFor(storage: Storage, found: FoundWorkflow): Promise<Suggestion[]> {
  const history = await readHistory(storage, found.workflow.name);
  const nodes = [...found.workflow.nodes.values()].filter((node) => node.type === 'browser');
  return nodes.map((node) => suggestionFor(found, node, history.get(node.key)));
}

function suggestionFor(found: FoundWorkflow, node: BrowserNode, history: NodeHistory | undefined): Suggestion {
  // A script is judged only by steps that ran the current version of the workflow.
  const version = versionOf(found.bundle);
  const steps = (history?.steps ?? []).filter((step) => !node.script || step.version === version);
  const mean = (values: number[]): number =>
    Math.round((10 * values.reduce((sum, value) => sum + value, 0)) / (values.length || 1)) / 10;
  const saves = {
    modelCalls: mean(steps.map(({ modelCalls = 0 }) => modelCalls)),
    ms: Math.round(mean(steps.map(({ modelMs }) => modelMs))),
  };
  const fallbacks = steps.filter(({ fellBack }) => fellBack).length;
  const as = (state: Suggestion['state'], reason: string): Suggestion => ({
    node: node.key,
    state,
    reason,
    steps: steps.length,
    fallbacks,
    saves,
  });

  const helper = steps.some(({ fellBack, byPerson }) => fellBack && byPerson) ? 'needed a person' : 'fell back';
  if (fallbacks > 0)
    return as(
      'falls_back',
      `Its script ${helper} in ${fallbacks} of ${steps.length} steps. "script --repair" proposes a change.`,
    );
  if (node.script && saves.modelCalls > 0)
    return as(
      'asks_the_model',
      'The model chooses its transition or composes its inputs. Return a handoff, and supply every input.',
    );
  if (node.script) return as('scripted', 'It has a script.');
  try {
    const { runs } = draftScript(found, node, history);
    return as('ready', `Its steps in ${runs.length} ${runs.length === 1 ? 'run' : 'runs'} agree.`);
  } catch (error) {
    if (error instanceof NotScriptable || error instanceof InputError) return as('not_ready', error.message);
    throw error;
  }
}
