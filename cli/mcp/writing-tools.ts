// The tools with which a coding agent learns the format and writes a workflow.
import fs from 'node:fs';
import { parseDocument } from 'yaml';
import { z } from 'zod';
import { writeInto } from '../../shared/authoring/write-files.ts';
import { loadRunnable } from '../../shared/authoring/runnable.ts';
import { browserNodeOf } from '../../shared/authoring/write-script.ts';
import { ConflictError, NotFoundError } from '../../shared/core/errors.ts';
import { own } from '../../shared/core/json.ts';
import { packageFile } from '../../shared/core/package-files.ts';
import { suggest } from '../../shared/core/text.ts';
import { scriptOfSnippets } from '../../shared/import/snippets.ts';
import { selectorProblem } from '../../shared/playwright/host/server.ts';
import { workflowNameOf } from '../../shared/workflow/bundle/folder.ts';
import { editNode, type Edit } from '../../shared/workflow/edit/edit.ts';
import { formatProblem, ProblemsError } from '../../shared/workflow/parse/problems.ts';
import { propertiesOf } from '../../shared/workflow/schemas/coerce.ts';
import { validate } from '../../shared/workflow/validate/validate.ts';
import { starterFiles, writeNewWorkflow } from '../../shared/authoring/new-workflow.ts';
import type { McpRuns } from './runs.ts';
import type { AddTool } from './tool.ts';

export function addWritingTools(tool: AddTool, runs: McpRuns): void {
  tool('get_format', 'reads', 'The JSON Schema of workflow.yaml.', {}, () =>
    JSON.stringify(JSON.parse(fs.readFileSync(packageFile('schema/workflow.schema.json'), 'utf8'))),
  );

  tool(
    'get_manual',
    'reads',
    'A page of the manual or, with no page, the list of pages. Start with workflows and scripts.',
    { page: z.string().optional() },
    ({ page }) => readManual(page),
  );

  tool(
    'create_workflow',
    'acts',
    "Makes a workflow's folder, and overwrites nothing. Its scripts may be missing: write them with save_script.",
    {
      dir: z.string().describe('A new folder'),
      workflow: z.string().optional().describe('The text of workflow.yaml. Default: a starter that runs'),
    },
    async ({ dir, workflow }) => {
      const files = workflow === undefined ? starterFiles() : new Map([['workflow.yaml', checked(dir, workflow)]]);
      await runs.audit.record({ action: 'edit', detail: 'Made the workflow', workflow: workflowNameOf(dir) }, () =>
        writeNewWorkflow(dir, files, 'dir: my-workflow'),
      );
      const { folder, problems } = loadRunnable(dir);
      return { folder, problems: problems.map(formatProblem) };
    },
  );

  tool(
    'save_script',
    'acts',
    "Writes the snippets that worked as a browser node's script, and declares the args that they read as its inputs.",
    {
      id: z.string().describe('The id of the open page or the paused run'),
      dir: z.string().describe("The workflow's folder"),
      node: z.string(),
      snippets: z
        .array(z.int().positive())
        .min(1)
        .optional()
        .describe('The numbers of the snippets, in order. Default: all that have worked since the last save_script'),
      force: z.boolean().default(false).describe('Replace a script that exists'),
    },
    ({ id, dir, node, snippets, force }) =>
      runs.audit.record(
        { action: 'edit', detail: `Wrote the script of the node ${node}`, workflow: workflowNameOf(dir) },
        () => runs.useSnippets(id, snippets, (code, args) => saveScript({ dir, key: node, force }, code, args)),
      ),
  );
}

function readManual(page: string | undefined): string {
  const pages = fs.globSync('*.md', { cwd: packageFile('docs') }).map((file) => file.slice(0, -'.md'.length));
  const read = (name: string): string => fs.readFileSync(packageFile(`docs/${name}.md`), 'utf8');
  if (page === undefined)
    return pages
      .sort()
      .map((name) => `${name}: ${/^# (.*)/.exec(read(name))?.[1]}`)
      .join('\n');
  const name = page.replace(/^docs\/|\.md(#.*)?$/g, '');
  if (!pages.includes(name)) throw new NotFoundError(`The manual has no page "${page}". ${suggest(name, pages)}`);
  // The padding of tables would cost the agent many tokens.
  return read(name).replace(/^\|.*/gm, (row) => row.replace(/ {2,}/g, ' ').replace(/-{4,}/g, '---'));
}

/** Throws unless the text is a workflow. Returns it in a form that lines can be put in front of. */
function checked(dir: string, text: string): string {
  const files = new Map([['workflow.yaml', Buffer.from(text)]]);
  const { workflow, problems } = validate({ name: workflowNameOf(dir), files }, { selectorProblem });
  if (!workflow) throw new ProblemsError(problems);
  const document = parseDocument(text);
  Object.assign(document.directives, { docStart: null });
  Object.assign(document.contents ?? {}, { flow: false });
  return document.toString({ lineWidth: 0 });
}

function saveScript(
  { dir, key, force }: { dir: string; key: string; force: boolean },
  snippets: string[],
  given: object | undefined,
): object {
  const { workflow, bundle, folder } = loadRunnable(dir);
  const node = browserNodeOf(workflow, key);
  const script = node.script ?? `shared/${node.key}/script.js`;
  if (bundle.files.has(script) && !force)
    throw new ConflictError(`${script} exists already. To replace all of it, pass force: true.`);
  const { text, args } = scriptOfSnippets(snippets);
  const schemaOf = (name: string): { type?: string } => {
    const value = own(given, name);
    return value === undefined || value === null ? {} : { type: Array.isArray(value) ? 'array' : typeof value };
  };
  const missing = args.filter((name) => !Object.hasOwn(propertiesOf(node.inputs), name));
  const properties = Object.fromEntries(missing.map((name) => [name, schemaOf(name)]));
  const inputEdits: Edit[] = node.inputs
    ? missing.map((name) => [['inputs', 'properties', name], schemaOf(name)])
    : [[['inputs'], { type: 'object', properties, required: missing }]];
  const edits: Edit[] = [
    ...(node.script ? [] : [[['script'], 'script.js'] satisfies Edit]),
    ...(missing.length > 0 ? inputEdits : []),
  ];
  const files = { [script]: text, ...(edits.length > 0 && editNode(bundle, node.key, edits)) };
  const { problems } = loadRunnable(dir, files);
  writeInto(folder, files);
  return { script, text, problems: problems.map(formatProblem) };
}
