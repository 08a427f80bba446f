// Writes a new workflow's folder, and never replaces a file.
import fs from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { asError, InputError } from '../core/errors.ts';
import { packageFile } from '../core/package-files.ts';
import { workflowFileNames } from '../workflow/bundle/bundle.ts';
import { workflowNameOf } from '../workflow/bundle/folder.ts';

/** By their path in the workflow's folder. */
type Files = Map<string, string | Buffer>;

export function starterFiles(): Files {
  const folder = packageFile('cli/starter');
  const names = fs.globSync('**/*.*', { cwd: folder });
  return new Map(names.map((name) => [name, fs.readFileSync(path.join(folder, name))]));
}

/** Adds an `id` and the settings for an editor. `example` is a command that would work. */
export function writeNewWorkflow(folder: string, files: Files, example: string): void {
  const taken = [...workflowFileNames, 'shared', 'jsconfig.json', ...files.keys()].find((name) =>
    fs.existsSync(path.join(folder, name)),
  );
  if (taken) throw new InputError(`${path.join(folder, taken)} exists already. Name a new folder: ${example}`);
  try {
    fs.mkdirSync(folder, { recursive: true });
    for (const [name, content] of withEditorSettings(folder, files)) {
      const file = path.join(folder, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, content, { flag: 'wx' });
    }
  } catch (cause) {
    throw new InputError(`Cannot make a workflow in ${folder}. Name another folder. (${asError(cause).message})`, {
      cause,
    });
  }
}

function withEditorSettings(folder: string, files: Files): Files {
  // The schema and the types are referenced in the installed package, so they follow its upgrades.
  const installed = (file: string): string =>
    path.relative(fs.realpathSync(folder), packageFile(file)).replaceAll(path.sep, '/');
  const workflow = String(files.get('workflow.yaml'));
  const schemaLine = `# yaml-language-server: $schema=${installed('schema/workflow.schema.json')}\n`;
  const id = stringify(workflowNameOf(folder), { lineWidth: 0, blockQuote: false }).trimEnd();
  const idLine = `id: ${id} # once keys belong to this; change it only in a copy that does other work\n`;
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
  return new Map([
    ...files,
    ['workflow.yaml', schemaLine + (/^id:/m.test(workflow) ? '' : idLine) + workflow],
    ['jsconfig.json', `${JSON.stringify(config, null, 2)}\n`],
  ]);
}
