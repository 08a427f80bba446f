import fs from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { asError, InputError } from '../../shared/core/errors.ts';
import { packageFile } from '../../shared/core/package-files.ts';
import { workflowNameOf } from '../../shared/workflow/bundle/folder.ts';
import { editorSupportFor, takenPathIn } from '../../shared/workflow/edit/new-folder.ts';
import { print, printJson, type JsonOption } from '../terminal.ts';

export function init(folder: string, { json }: JsonOption): number {
  const taken = takenPathIn(folder);
  if (taken) throw new InputError(`${taken} exists already. Name a new folder: init my-workflow`);
  try {
    writeStarter(folder);
  } catch (cause) {
    throw new InputError(`Cannot make a workflow in ${folder}. Name another folder. (${asError(cause).message})`, {
      cause,
    });
  }
  if (json) printJson({ folder });
  else print(`Made a workflow in ${folder}. Try it:\n\n  stepwright run ${folder} --input name=World`);
  return 0;
}

function writeStarter(folder: string): void {
  fs.mkdirSync(folder, { recursive: true });
  fs.cpSync(packageFile('cli/starter/shared'), path.join(folder, 'shared'), { recursive: true });
  const { schemaLine, jsconfig } = editorSupportFor(folder);
  const id = stringify(workflowNameOf(folder), { lineWidth: 0, blockQuote: false }).trimEnd();
  const idLine = `id: ${id} # once keys belong to this; change it only in a copy that does other work\n`;
  fs.writeFileSync(
    path.join(folder, 'workflow.yaml'),
    schemaLine + idLine + fs.readFileSync(packageFile('cli/starter/workflow.yaml'), 'utf8'),
  );
  fs.writeFileSync(path.join(folder, 'jsconfig.json'), jsconfig);
}
