// Turns a Playwright test, or a script from codegen, into the files of a workflow. It runs none of that code.
import fs from 'node:fs';
import path from 'node:path';
import type { NodePath } from '@babel/traverse';
import { InputError } from '../core/errors.ts';
import { own, type Json } from '../core/json.ts';
import { decodeText } from '../core/text.ts';
import { noteMissingGlobals, rewriteCalls } from './calls.ts';
import { Environment, type Input } from './environment.ts';
import { readFixtures } from './fixtures.ts';
import { Libraries } from './libraries.ts';
import { findProvided } from './provided.ts';
import { writeScript } from './script.ts';
import { configIn, Settings } from './settings.ts';
import { Source, type Note } from './source.ts';
import { splitIntoNodes, type Piece } from './split.ts';
import { readSuite } from './suite.ts';
import { workflowOf } from './workflow-file.ts';

export interface Imported {
  /** By their path in the workflow's folder. */
  files: Map<string, string | Buffer>;
  nodes: string[];
  inputs: Map<string, Input>;
  credentials: string[];
  packages: string[];
  notes: Note[];
}

/** `title` chooses one test of the file. */
export function importFile(file: string, title?: string): Imported {
  const [notes, files] = [[] as Note[], new Map<string, string | Buffer>()];
  const source = new Source(file, notes);
  const suite = readSuite(source, title);
  const { bodies, runner } = suite;
  const projectFolder = projectFolderOf(file);
  const provided = findProvided(source, bodies);
  const settings = new Settings();
  if (runner) settings.readConfig(projectFolder, notes);
  for (const options of [...suite.options, ...provided.options]) settings.read(source, options);
  const { baseURL } = settings.browser;
  const baseUrl = typeof baseURL === 'string' ? baseURL : undefined;

  const prepared = new Set<NodePath>();
  const prepare = (code: NodePath, owner = source): void => {
    if (!prepared.has(code))
      rewriteCalls({ source: owner, projectFolder, files, hasBaseUrl: baseUrl !== undefined }, code);
    prepared.add(code);
  };
  const libraries = new Libraries(file, notes);
  const fixtures = readFixtures(source, suite, libraries);
  const nodes = splitIntoNodes(
    { source, bodies, provided, libraries, prepare },
    runner?.identifier.name ?? 'test',
    fixtures,
  );
  if (nodes.flat().every((piece) => piece === 'reset')) {
    const reasons = notes.map((note) => `\n${note.file}:${note.line}: ${note.message}`).join('');
    throw new InputError(`${file} has nothing to import. It needs a test, or code that uses a page.${reasons}`);
  }

  for (const { kind, callback } of nodes.flat().flatMap((piece) => (piece === 'reset' ? [] : piece.body)))
    if (kind.startsWith('after') && callback)
      source.note(
        callback,
        `This hook runs only if the steps before it succeed. To have it always run, make its node the workflow's "finally".`,
      );

  const environment = new Environment();
  const inBodies = new Set(bodies.flatMap(({ statements }) => statements));
  const code = [
    ...[...prepared].map((root) => ({ owner: source, root })),
    ...libraries.sources.map((owner) => ({ owner, root: owner.program })),
  ];
  for (const { owner, root } of code) {
    prepare(root, owner);
    environment.scan(owner, root, inBodies.has(root));
  }
  environment.rewrite();
  libraries.rewriteRequests(source);
  for (const { owner, root } of code) noteMissingGlobals(owner, root);

  const fileTitle = path.basename(file).replace(/(\.(spec|test))?\.\w+$/, '');
  // Codegen calls every test "test".
  const orFileTitle = (given: string): string => (['', 'test'].includes(given) ? fileTitle : given);
  const workflow = workflowOf({
    title: orFileTitle(suite.title),
    inputs: environment.inputs,
    browser: settings.browser,
    scriptName: source.isTypeScript ? 'script.ts' : 'script.js',
    nodes: nodes.map((pieces) => ({
      name: orFileTitle(nameOf(pieces)),
      ...writeScript({ source, runner, fixtures, environment, baseUrl }, pieces),
    })),
  });
  for (const [name, text] of workflow.files) files.set(name, text);
  for (const [name, library] of libraries.files)
    files.set(libraries.placeOf(name), library?.text ?? fs.readFileSync(name));
  const packages = [...libraries.packages].sort();
  if (packages.length > 0) files.set('package.json', manifestOf(packages, projectFolder));
  return {
    files,
    nodes: workflow.keys,
    inputs: environment.inputs,
    credentials: [...settings.credentials.union(environment.credentials)].sort(),
    packages,
    notes: notes.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line),
  };
}

function nameOf(pieces: Piece[]): string {
  const parts = pieces.filter((piece) => piece !== 'reset');
  const titles = parts.flatMap(({ step }) => step?.title ?? []);
  const { body } = parts.find((part) => part.body.kind === 'test') ?? parts[0] ?? {};
  if (!body) return 'Start afresh';
  const isOneBody = parts.every((part) => part.body === body);
  return isOneBody && titles.length > 0 && titles.length <= 2 ? titles.join(', ') : body.title;
}

/** The nearest folder with Playwright's config file or a package.json, and otherwise the file's own. */
function projectFolderOf(file: string): string {
  for (let folder = path.resolve(file, '..'); folder !== path.dirname(folder); folder = path.dirname(folder))
    if (configIn(folder) ?? fs.existsSync(path.join(folder, 'package.json'))) return path.relative('', folder) || '.';
  return path.dirname(file);
}

/** Each package keeps the version that the project asks for. */
function manifestOf(packages: string[], projectFolder: string): string {
  const file = path.join(projectFolder, 'package.json');
  const project = fs.existsSync(file) ? (JSON.parse(decodeText(fs.readFileSync(file), file)) as Json) : null;
  const versionOf = (name: string): Json =>
    own(own(project, 'dependencies'), name) ?? own(own(project, 'devDependencies'), name) ?? '*';
  const dependencies = Object.fromEntries(packages.map((name) => [name, versionOf(name)]));
  return `${JSON.stringify({ private: true, dependencies }, null, 2)}\n`;
}
