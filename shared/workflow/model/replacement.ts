import { InputError } from '../../core/errors.ts';
import type { Workflow } from './graph.ts';

/** Throws unless a run that is under way can go on with the edited workflow. */
export function checkCanReplace(running: Workflow, edited: Workflow): void {
  const lost = [...running.nodes.values()].find(({ key, type }) => edited.nodes.get(key)?.type !== type);
  if (lost)
    throw new InputError(
      `The node "${lost.key}" is gone, or has another type, and the run may still need it. Put it back, or start a new run.`,
    );
  if (edited.id !== running.id)
    throw new InputError(`The run's once keys belong to the id "${running.id}". Put that back, or start a new run.`);
}
