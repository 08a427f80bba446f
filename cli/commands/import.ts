import { importFile, type Imported } from '../../shared/import/import.ts';
import { selectorProblem } from '../../shared/playwright/host/server.ts';
import { formatProblem } from '../../shared/workflow/parse/problems.ts';
import { validateFolder } from '../../shared/workflow/validate/load.ts';
import { writeNewWorkflow } from '../../shared/authoring/new-workflow.ts';
import { indent, print, printJson, type JsonOption } from '../terminal.ts';

/** Exits with 1 if the workflow has to be mended before it can run. */
export function importTest(file: string, folder: string, { json, test }: JsonOption & { test?: string }): number {
  const imported = importFile(file, test);
  const { files, nodes, inputs, credentials, packages, notes } = imported;
  writeNewWorkflow(folder, files, `import ${file} my-workflow`);
  const { problems } = validateFolder(folder, { selectorProblem });
  if (json) printJson({ folder, nodes, inputs: [...inputs.keys()], credentials, packages, notes, problems });
  else {
    const sections = [
      `Made a workflow in ${folder}: ${nodes.join(' → ')}`,
      section(
        'Not carried over, or changed:',
        notes.map(({ file: at, line, message }) => `${at}:${line}: ${message}`),
      ),
      section('Problems in the workflow:', problems.map(formatProblem)),
      section('To run it, on the real site:', commandsFor(folder, imported)),
      'Then give idempotent: true to each node that is safe to repeat.',
    ];
    print(sections.filter(Boolean).join('\n\n'));
  }
  return Number(problems.some(({ severity }) => severity !== 'warning'));
}

function section(heading: string, lines: string[]): string {
  return lines.length > 0 ? `${heading}\n${indent(lines.join('\n'), '  ')}` : '';
}

function commandsFor(folder: string, { inputs, credentials, packages }: Imported): string[] {
  const flags = [...inputs].flatMap(([name, { isRequired }]) => (isRequired ? [` --input ${name}=…`] : []));
  return [
    ...(packages.length > 0 ? [`npm install --prefix ${folder}`] : []),
    ...credentials.map((key) => `export STEPWRIGHT_CREDENTIAL_${key}=…`),
    `stepwright run ${folder}${flags.join('')}`,
  ];
}
