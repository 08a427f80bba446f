import { CommanderError } from 'commander';
import { asError, errorCode, ignore, InputError, StepwrightError } from '../shared/core/errors.ts';
import { ProblemsError } from '../shared/workflow/parse/problems.ts';
import { createProgram } from './program.ts';
import { log, printJson, setStatusLine } from './terminal.ts';

// npm runs a script in the package's folder, but the user's paths are relative to the folder they ran it from.
if (process.env.npm_lifecycle_event === 'stepwright' && process.env.INIT_CWD) process.chdir(process.env.INIT_CWD);
// A closed pipe or terminal must not end a run in the middle of a step.
for (const stream of [process.stdout, process.stderr]) stream.on('error', ignore);

const program = createProgram();
try {
  await program.parseAsync();
} catch (thrown) {
  setStatusLine('');
  const error = asError(thrown);
  const isUsage = error instanceof CommanderError;
  const wasHelp = isUsage && error.exitCode === 0;
  const isExplained = error instanceof StepwrightError || errorCode(error) !== undefined;
  if (!isUsage) log(isExplained ? error.message : (error.stack ?? error.message), 'red');
  if (!wasHelp && program.opts().json) {
    printJson({
      error: {
        name: error.name,
        message: error.message,
        ...(error instanceof ProblemsError && { problems: error.problems }),
      },
    });
  }
  process.exitCode = wasHelp ? 0 : isUsage || error instanceof InputError ? 2 : 1;
}
