// Loads a workflow's packages in the sandbox, so that `validate` reports one that would crash a script.
import path from 'node:path';
import { systemClock } from '../../core/clock.ts';
import { formatDuration } from '../../core/duration.ts';
import { asError, LimitError } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { importsOf } from '../../workflow/bundle/build-packages.ts';
import { builtFiles, findPackage, isScriptFile, sourcePosition } from '../../workflow/bundle/built.ts';
import type { Bundle } from '../../workflow/bundle/bundle.ts';
import { packagePrefix } from '../../workflow/bundle/flow-modules.ts';
import { inFileOrder, type Problem } from '../../workflow/parse/problems.ts';
import type { LoadedFolder } from '../../workflow/validate/load.ts';
import { Sandbox } from './sandbox.ts';
import { runStandalone } from './standalone.ts';

/** These load, and then fail at their first request. */
const httpClients = /^(axios|cross-fetch|isomorphic-fetch|ky|node-fetch|ofetch|superagent|wretch)(\/|$)/;

/** Adds the problems of the packages to those that were found without running anything. */
export async function withPackagesTried(loaded: LoadedFolder): Promise<LoadedFolder> {
  const { bundle } = loaded;
  const imports = importsOf(bundle).filter(({ request }) => 'package' in (findPackage(bundle, request) ?? {}));
  if (imports.length === 0) return loaded;
  const failures = await failuresOf(bundle, [...new Set(imports.map(({ request }) => request))]);
  // Such a script may supply what the package lacks, before it loads it.
  const setsGlobals = [...bundle.files].some(([file, bytes]) => isScriptFile(file) && bytes.includes('globalThis'));

  const problems = imports.flatMap(({ file, request, inTry, ...position }): Problem[] => {
    const place = { file: path.join(loaded.location, file), ...sourcePosition(bundle, file, position) };
    const failure = failures.get(request);
    if (failure) {
      const message = `The package "${request}" fails as it loads in the sandbox (${failure}). Use another package.`;
      return [{ ...place, severity: inTry || setsGlobals ? 'warning' : 'script', message }];
    }
    const message = `The package "${request}" cannot send requests, because the sandbox has no fetch. Use system/http or page.request.`;
    return httpClients.test(request) ? [{ ...place, severity: 'warning', message }] : [];
  });
  return { ...loaded, problems: inFileOrder([...loaded.problems, ...problems]) };
}

async function failuresOf(bundle: Bundle, requests: string[]): Promise<Map<string, string | undefined>> {
  await using sandbox = new Sandbox('flow');
  const failures = new Map<string, string | undefined>();
  if (await failureOf(sandbox, bundle, requests))
    for (const request of requests) failures.set(request, await failureOf(sandbox, bundle, [request]));
  return failures;
}

async function failureOf(sandbox: Sandbox, bundle: Bundle, requests: string[]): Promise<string | undefined> {
  const tooSlow = (): Error => new LimitError(`It takes over ${formatDuration(limits.packageLoadMs)}`);
  using limit = systemClock.deadline(limits.packageLoadMs, tooSlow);
  const module = {
    source: `${requests.map((request) => `import ${JSON.stringify(request)};`).join('')} export function exec() {}`,
    imports: requests.map((request): [string, string] => [request, packagePrefix + request]),
    packages: bundle.files.get(builtFiles.packages)?.toString(),
  };
  try {
    const outcome = await runStandalone(sandbox, module, limit.signal);
    return 'thrown' in outcome ? cutText(`${outcome.thrown.name}: ${outcome.thrown.message}`, 300) : undefined;
  } catch (error) {
    if (error instanceof LimitError) return asError(error).message;
    throw error;
  }
}
