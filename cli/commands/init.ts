import fs from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { asError, InputError } from '../../shared/core/errors.ts';
import { packageFile } from '../../shared/core/package-files.ts';
import { workflowFileNames } from '../../shared/workflow/bundle/bundle.ts';
import { workflowNameOf } from '../../shared/workflow/bundle/folder.ts';
import { print, printJson, type JsonOption } from '../terminal.ts';

export function init(folder: string, { json }: JsonOption): number {
  const taken = [...workflowFileNames, 'shared', 'jsconfig.json'].find((name) =>
    fs.existsSync(path.join(folder, name)),
  );
  if (taken) throw new InputError(`${path.join(folder, taken)} exists already. Name a new folder: init my-workflow`);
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
  // The schema and the types are referenced in the installed package, so they follow its upgrades.
  const installed = (file: string): string =>
    path.relative(fs.realpathSync(folder), packageFile(file)).replaceAll(path.sep, '/');
  const schemaLine = `# yaml-language-server: $schema=${installed('schema/workflow.schema.json')}\n`;
  const id = stringify(workflowNameOf(folder), { lineWidth: 0, blockQuote: false }).trimEnd();
  const idLine = `id: ${id} # once keys belong to this; change it only in a copy that does other work\n`;
  fs.writeFileSync(
    path.join(folder, 'workflow.yaml'),
    schemaLine + idLine + fs.readFileSync(packageFile('cli/starter/workflow.yaml'), 'utf8'),
  );
  const config = {
    compilerOptions: {
      checkJs: true,
      strict: true,
      target: 'es2024',
      module: 'preserve',
      types: [],
      skipLibCheck: true,
      maxNodeModuleJsDepth: 0,
    },
    include: ['shared', 'src/scripts', installed('types/scripts.d.ts')],
  };
  fs.writeFileSync(path.join(folder, 'jsconfig.json'), `${JSON.stringify(config, null, 2)}\n`);
}
