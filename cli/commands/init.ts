import { starterFiles, writeNewWorkflow } from '../../shared/authoring/new-workflow.ts';
import { print, printJson, type JsonOption } from '../terminal.ts';

export function init(folder: string, { json }: JsonOption): number {
  writeNewWorkflow(folder, starterFiles(), 'init my-workflow');
  if (json) printJson({ folder });
  else print(`Made a workflow in ${folder}. Try it:\n\n  stepwright run ${folder} --input name=World`);
  return 0;
}
