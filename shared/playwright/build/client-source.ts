import fs from 'node:fs';
import { createRequire } from 'node:module';

/** Playwright's client as one CommonJS module: the sections of its bundle that `Connection` depends on. */
export function clientSource(): string {
  const bundle = fs.readFileSync(createRequire(import.meta.url).resolve('playwright-core/lib/coreBundle'), 'utf8');
  const [helpers = '', ...sections] = bundle.split(/^(?=\/\/ (?:packages|node_modules)\/)/m);
  const byInitializer = new Map(sections.map((section) => [initializerOf(section), section]));

  const entry = sections.find((section) => section.startsWith('// packages/playwright-core/src/client/connection.ts'));
  if (!entry) throw new Error("Playwright's bundle has changed shape: its client connection was not found.");
  const needed = new Set([entry]);
  for (const section of needed) {
    for (const [, name] of section.matchAll(/\b((?:init|require)_\w+)\(\)/g)) {
      const dependency = byInitializer.get(name);
      if (dependency) needed.add(dependency);
    }
  }
  // The bundler numbers a class whose name the server uses too.
  const exported = [
    'Connection',
    'ChannelOwner',
    'Artifact: Artifact2',
    'BrowserContext: BrowserContext2',
    'setCoreDir',
  ];
  const kept = sections.filter((section) => needed.has(section));
  return `${helpers}${kept.join('')}\n${initializerOf(entry)}();\nmodule.exports = { ${exported.join(', ')} };\n`;
}

function initializerOf(section: string): string | undefined {
  return /^var ((?:init|require)_\w+) = __(?:esm|commonJS)/m.exec(section)?.[1];
}
