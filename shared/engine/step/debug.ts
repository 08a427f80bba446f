// Holds a failed script for a person or a coding agent to inspect.
import { posix } from 'node:path';
import { maskedScreenshot, takeSnapshot } from '../../agent/page-capture.ts';
import { SecretFilter } from '../../agent/secret-filter.ts';
import { CallHistory } from '../../browser/guard/call-history.ts';
import type { StepError } from '../../contract/run.ts';
import { abortable } from '../../core/async.ts';
import { asError, Stop } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { withSandbox } from '../../sandbox/host/pool.ts';
import type { Bundle } from '../../workflow/bundle/bundle.ts';
import { parseScript } from '../../workflow/bundle/script-analysis.ts';
import { checkCanReplace } from '../../workflow/model/replacement.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import type { PageContext } from '../context.ts';
import { runPageScript } from '../scripts/page-script.ts';
import { follow, type NodeResult } from '../state/node-result.ts';
import type { PausedStep } from '../state/services.ts';
import type { Flow } from './flow.ts';

const snippetMs = 60_000;

export async function debugFailure(
  flow: Flow,
  context: PageContext,
  error: StepError,
  args: JsonObject | undefined,
): Promise<NodeResult | undefined> {
  if (!flow.services.debugger) return undefined;
  const { signal } = context;
  // The snippet is written beside the failed script, so that it can require the same files.
  const folder = error.file?.startsWith('shared/') ? posix.dirname(error.file) : 'shared';
  const paused: PausedStep = {
    error,
    args,
    signal,
    keyAtRisk: () => context.once.confirmedKey ?? context.sending?.keyIfActed,
    async snapshot() {
      const page = await (await context.openBrowser()).page();
      return flow.secrets.mask(`${page.url()}\n${await page.ariaSnapshot({ mode: 'ai', timeout: 10_000 })}`);
    },
    async screenshot() {
      const [page, filter, timeout] = [
        await (await context.openBrowser()).page(),
        new SecretFilter(context.secrets, ''),
        10_000,
      ];
      return maskedScreenshot(page, filter, () => takeSnapshot(page, filter, timeout), { timeout });
    },
    run: (code) => runSnippet(context, `${folder}/(snippet).js`, code, args).finally(() => flow.events.flush()),
    useFiles: (bundle) => useFiles(flow, bundle),
  };
  await flow.events.flush();
  const choice = await abortable(flow.services.debugger.pause(paused), signal);
  if (choice === 'onward') return undefined;
  await context.once.releaseIfHeld();
  return { ...follow([error.node], 'retry'), error };
}

async function runSnippet(
  context: PageContext,
  script: string,
  code: string,
  args: JsonObject | undefined,
): ReturnType<PausedStep['run']> {
  const { secrets, files } = context;
  const shown = (text: string): string => cutText(secrets.maskMessage(text), limits.logLineBytes);
  const expression = `return (${code.replace(/;\s*$/, '')}\n);`;
  const body = 'program' in parseScript(`async () => { ${expression} }`) ? expression : code;
  const source = `module.exports = async ({ page, args }) => { page.setDefaultTimeout(5000); const { expect } = require('stepwright'); const value = await (async () => { ${body}\n})();
      const isData = value === null || typeof value !== 'object' || Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
      return isData ? JSON.stringify(value, null, 2) ?? 'undefined' : String(value); };`;
  const browser = await context.openBrowser();
  try {
    await files.use((system) => system.write(script, Buffer.from(secrets.tokens.activate(source)), 'replace'));
    const { returned } = await withSandbox('page', (sandbox) =>
      runPageScript(context, browser, { sandbox, script, args, timeoutMs: snippetMs, history: new CallHistory() }),
    );
    return { text: shown(String(returned)), hasFailed: false };
  } catch (thrown) {
    if (thrown instanceof Stop) throw thrown;
    await browser.recover();
    const { name, message } = asError(thrown);
    return { text: shown(`${name}: ${message}`), hasFailed: true };
  }
}

async function useFiles(flow: Flow, bundle: Bundle): Promise<void> {
  checkCanReplace(flow.workflow, readStoredWorkflow(bundle));
  await flow.useVersion(bundle);
}
