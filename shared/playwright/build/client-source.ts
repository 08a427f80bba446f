import fs from 'node:fs';
import { createRequire } from 'node:module';

/** Returns the source of Playwright's client as one CommonJS module. */
export function clientSource(): string {
  // Playwright's bundler adds a number to a class name that its server code also uses.
  const exported = [
    'Connection',
    'ChannelOwner',
    'Artifact: Artifact2',
    'BrowserContext: BrowserContext2',
    'TimeoutError: TimeoutError2',
    'setCoreDir',
  ];
  const source = extractSections(['playwright-core/src/client/connection'], `{ ${exported.join(', ')} }`);
  // Reading `URL` would load the URL library for every object argument. The client's next check also detects a URL.
  return withLazyValidators(source).replaceAll('obj instanceof URL || ', '');
}

/** The protocol has over a thousand validators, and a script uses a few dozen. Making all took half of an isolate's boot. */
function withLazyValidators(source: string): string {
  const [all, emptyScheme] = [/^ {4}scheme\.\w+ = [^]*?(?=^ {2}\}$)/m, 'scheme = {};'];
  const [definitions] = all.exec(source) ?? [];
  if (!definitions || source.split(emptyScheme).length !== 2)
    throw new Error("Playwright's validators have changed shape.");
  const cases = definitions.replaceAll(/^ {4}scheme\.(\w+) = /gm, 'case "$1": return ');
  const lazy = `const make = (name) => { switch (name) { ${cases} } };
    scheme = new Proxy(Object.create(null), { get: (made, name) => (made[name] ??= make(name)) });\n`;
  return source.replace(all, () => lazy);
}

/** Returns the source of the helpers that Playwright's `expect` imports from playwright-core. */
export function matcherHelpersSource(): string {
  const helpers = {
    abortSignal: 'assertionAbortedMessage',
    locatorGenerators: 'asLocatorDescription',
    mimeType: 'isTextualMimeType',
    rtti: 'isRegExp: isRegExp2',
    stringUtils: 'isString, escapeWithQuotes, escapeTemplateString',
    time: 'monotonicTime',
    timeoutRunner: 'pollAgainstDeadline',
    urlMatch: 'urlMatches, isURLPattern, constructURLBasedOnBaseURL',
  };
  return extractSections(
    Object.keys(helpers).map((name) => `isomorphic/${name}`),
    `{ ${Object.values(helpers).join(', ')} }`,
  );
}

/** Returns a module made of these files' sections of Playwright's bundle, and the sections that they depend on. */
function extractSections(files: string[], exported: string): string {
  const bundle = fs.readFileSync(createRequire(import.meta.url).resolve('playwright-core/lib/coreBundle'), 'utf8');
  const [helpers = '', ...sections] = bundle.split(/^(?=\/\/ (?:packages|node_modules)\/)/m);
  const byInitializer = new Map(sections.map((section) => [initializerOf(section), section]));
  const entries = files.map((file) => {
    const entry = sections.find((section) => section.startsWith(`// packages/${file}.ts`));
    if (!entry) throw new Error(`Playwright's bundle has changed shape: ${file} was not found.`);
    return entry;
  });

  const needed = new Set(entries);
  for (const section of needed) {
    for (const [, name] of section.matchAll(/\b((?:init|require)_\w+)\(\)/g)) {
      const dependency = byInitializer.get(name);
      if (dependency) needed.add(dependency);
    }
  }
  const kept = sections.filter((section) => needed.has(section));
  return `${helpers}${kept.join('')}\n${entries.map((entry) => `${initializerOf(entry)}();`).join('')}\nmodule.exports = ${exported};\n`;
}

function initializerOf(section: string): string | undefined {
  return /^var ((?:init|require)_\w+) = __(?:esm|commonJS)/m.exec(section)?.[1];
}
