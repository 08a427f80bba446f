import { InputError } from '../../core/errors.ts';

export interface FilePosition {
  file: string;
  line: number;
  column: number;
}

export interface Problem extends FilePosition {
  /** A `script` problem fails `validate`, but a run can still start. It fails only if it reaches that script. */
  severity: 'error' | 'script' | 'warning';
  message: string;
}

export function formatProblem({ file, line, column, severity, message }: Problem): string {
  return `${file}:${line}:${column}: ${severity === 'warning' ? 'warning' : 'error'}: ${message}`;
}

export function inFileOrder(problems: Problem[]): Problem[] {
  return problems.toSorted((a, b) => a.file.localeCompare(b.file) || a.line - b.line || a.column - b.column);
}

export class ProblemsError extends InputError {
  readonly problems: Problem[];

  constructor(problems: Problem[]) {
    super(inFileOrder(problems).map(formatProblem).join('\n'));
    this.problems = inFileOrder(problems);
  }
}

/** An edit was refused, because the workflow would have these problems after it. */
export class BreakingEditError extends ProblemsError {}
