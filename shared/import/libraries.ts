// The modules that a test imports. Local files come along, in shared/lib/, and packages are listed.
import fs from 'node:fs';
import path from 'node:path';
import type { NodePath } from '@babel/traverse';
import { createPathsMatcher, getTsconfig } from 'get-tsconfig';
import { quoted } from '../authoring/code.ts';
import { candidateFiles, isBuiltinModule } from '../workflow/bundle/modules.ts';
import { Source, type Note } from './source.ts';
import { playwrightPackages, requestOf, textIn, within } from './syntax.ts';

export class Libraries {
  /** By absolute path. A JSON file has no source. */
  readonly files = new Map<string, Source | undefined>();
  readonly packages = new Set<string>();
  readonly #notes: Note[];
  readonly #aliases: ((request: string) => string[]) | undefined;
  readonly #requests = new Map<NodePath, { from: Source; file: string | undefined }>();

  constructor(testFile: string, notes: Note[]) {
    this.#notes = notes;
    const config = getTsconfig(testFile) ?? getTsconfig(testFile, 'jsconfig.json');
    this.#aliases = (config && createPathsMatcher(config)) ?? undefined;
  }

  get sources(): Source[] {
    return [...this.files.values()].filter((source) => source !== undefined);
  }

  /** Takes along what `request` names, with all that it imports. Returns it, if it is a local script. */
  add(from: Source, request: NodePath): Source | undefined {
    const name = textIn(request) ?? '';
    const file = this.#find(from, name);
    this.#requests.set(request, { from, file });
    if (!file) {
      const isProvided = isBuiltinModule(name) || playwrightPackages.has(name);
      const [packageName] = /^(@[\w.-]+\/)?\w[\w.-]*(?=\/|$)/.exec(name) ?? [];
      if (packageName && !isProvided && !process.getBuiltinModule(name)) this.packages.add(packageName);
      return undefined;
    }
    if (this.files.has(file)) return this.files.get(file);
    const source = file.endsWith('.json') ? undefined : new Source(path.relative('', file), this.#notes);
    this.files.set(file, source);
    if (!source) return undefined;
    // A workflow's inputs and credentials take the place of a .env file.
    for (const statement of source.program.get('body'))
      if (
        /^(import .*|const \w+ = require\()?['"]dotenv\b|^(dotenv|require\(.dotenv.\))\.config\(/.test(
          source.textOf(statement),
        )
      )
        source.remove(statement);
    for (const inner of within(source.program).map(requestOf))
      if (inner && !source.isReplaced(inner)) this.add(source, inner);
    return source;
  }

  /** Points each request at where its module now is. Those of `test` are made from a node's folder. */
  rewriteRequests(test: Source): void {
    for (const [request, { from, file }] of this.#requests) {
      const name = textIn(request) ?? '';
      if (playwrightPackages.has(name)) from.replace(request, quoted('@playwright/test'));
      if (!file) continue;
      const folder = from === test ? 'shared/node' : path.posix.dirname(this.placeOf(from.file));
      const target = path.posix.relative(folder, this.placeOf(file)).replace(/\.[jt]s$/, '');
      from.replace(request, quoted(target.startsWith('../') ? target : `./${target}`));
    }
  }

  /** The file's path in the workflow's folder. The files keep their places relative to each other. */
  placeOf(file: string): string {
    let root = path.dirname(path.resolve(file));
    const isOutside = (other: string): boolean => path.relative(root, other).split(path.sep)[0] === '..';
    while (this.files.keys().some(isOutside)) root = path.dirname(root);
    return `shared/lib/${path.relative(root, file).replaceAll(path.sep, '/')}`;
  }

  #find(from: Source, name: string): string | undefined {
    const places = /^\.\.?(\/|$)/.test(name)
      ? [path.resolve(path.dirname(from.file), name)]
      : (this.#aliases?.(name) ?? []);
    return places
      .flatMap((place) => candidateFiles(place))
      .map((file) => path.resolve(file))
      .find((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile());
  }
}
