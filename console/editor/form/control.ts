import { createContext, use } from 'react';
import type { SourceProblem } from '../../../shared/client/index.ts';
import type { Editing } from '../use-editing.ts';
import type { Schema } from './schema.ts';
import type { Value } from './values.ts';

/** What the control of any field gets. A value of undefined means that the field is not written. */
export interface ControlProps {
  /** From the top of the workflow file. */
  path: string[];
  label: string;
  schema: Schema;
  value: Value;
  isRequired?: boolean | undefined;
  onChange: (value: Value) => void;
}

export const FormContext = createContext<Editing | undefined>(undefined);

export function useForm(): Editing {
  const editing = use(FormContext);
  if (!editing) throw new Error('A control is outside its form.');
  return editing;
}

/** The problems of the field at `path` and, unless it has controls of its own for them, of its parts. */
export function problemsAt(problems: SourceProblem[], path: string[], parts: 'with parts' | 'alone'): SourceProblem[] {
  return problems.filter(
    (problem) =>
      path.every((name, at) => problem.path[at] === name) &&
      (parts === 'with parts' || problem.path.length === path.length),
  );
}
