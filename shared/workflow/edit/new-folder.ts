// What every new workflow's folder has, whichever command makes it.
import fs from 'node:fs';
import path from 'node:path';
import { packageFile } from '../../core/package-files.ts';
import { workflowFileNames } from '../bundle/bundle.ts';

/** The first file that a new workflow in this folder would replace, or be mixed with. */
export function takenPathIn(folder: string): string | undefined {
  return [...workflowFileNames, 'shared', 'jsconfig.json']
    .map((name) => path.join(folder, name))
    .find((file) => fs.lstatSync(file, { throwIfNoEntry: false }));
}

/** The schema and the types are referenced in the installed package, so they follow its upgrades. The folder must exist. */
export function editorSupportFor(folder: string): { schemaLine: string; jsconfig: string } {
  const installed = (file: string): string =>
    path.relative(fs.realpathSync(folder), packageFile(file)).replaceAll(path.sep, '/');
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
  return {
    schemaLine: `# yaml-language-server: $schema=${installed('schema/workflow.schema.json')}\n`,
    jsconfig: `${JSON.stringify(config, null, 2)}\n`,
  };
}
