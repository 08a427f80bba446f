// A failed script, held for a person or a coding agent to look at.
import { posix } from 'node:path';
import { Trail } from '../../browser/guard/trail.ts';
import { abortable } from '../../core/async.ts';
import { asError, InputError, Stop } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { withSandbox } from '../../sandbox/host/pool.ts';
import type { StepError } from '../../storage/run-items.ts';
import type { Bundle } from '../../workflow/bundle/bundle.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import { parseScript } from '../../workflow/bundle/script-facts.ts';
import type { Flow } from '../step/flow.ts';
import { runPageScript } from './page-script.ts';
import type { Visit } from '../state/node-result.ts';

export interface Debugger {
  /** The run waits for this. `again` runs the node again, and `onward` lets the failure take its course. */
  pause(paused: PausedStep): Promise<'again' | 'onward'>;
}

const snippetMs = 60_000;

export class PausedStep {
  readonly error: StepError;
  readonly signal: AbortSignal;
  readonly #flow: Flow;
  readonly #args: JsonObject | undefined;

  constructor(flow: Flow, error: StepError, args: JsonObject | undefined, signal: AbortSignal) {
    this.#flow = flow;
    this.error = error;
    this.#args = args;
    this.signal = signal;
  }

  async snapshot(): Promise<string> {
    const page = await (await this.#flow.browser.open(this.signal)).page();
    return this.#flow.secrets.mask(`${page.url()}\n${await page.ariaSnapshot({ mode: 'ai', timeout: 10_000 })}`);
  }

  /** Runs an expression, or statements, as the body of a page script. Gives its value or its error as text. */
  async run(code: string): Promise<{ text: string; hasFailed: boolean }> {
    const flow = this.#flow;
    const expression = `return (${code.replace(/;\s*$/, '')}\n);`;
    const body = 'program' in parseScript(`async () => { ${expression} }`) ? expression : code;
    const source = `module.exports = async ({ page, args }) => { page.setDefaultTimeout(5000); const { expect } = require('stepwright'); const value = await (async () => { ${body}\n})();
      const isData = value === null || typeof value !== 'object' || Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
      return isData ? JSON.stringify(value, null, 2) ?? 'undefined' : String(value); };`;
    // Beside the failed script, so that it can require the same files. It vanishes when it has run.
    const script = `${this.error.file?.startsWith('shared/') ? posix.dirname(this.error.file) : 'shared'}/(snippet).js`;
    const browser = await flow.browser.open(this.signal);
    try {
      await flow.files.use((system) =>
        system.write(script, Buffer.from(flow.secrets.tokens.activate(source)), 'replace'),
      );
      const { returned } = await withSandbox('page', (sandbox) =>
        runPageScript(
          flow,
          browser,
          { sandbox, script, args: this.#args, timeoutMs: snippetMs, trail: new Trail() },
          this.signal,
        ),
      );
      return { text: cutText(flow.secrets.mask(String(returned)), limits.logLineBytes), hasFailed: false };
    } catch (thrown) {
      if (thrown instanceof Stop) throw thrown;
      await browser.recover();
      const { name, message } = asError(thrown);
      return { text: cutText(flow.secrets.mask(`${name}: ${message}`), limits.logLineBytes), hasFailed: true };
    } finally {
      await flow.events.flush();
    }
  }

  /** The rest of the run uses these files. */
  async useFiles(bundle: Bundle): Promise<void> {
    const { nodes } = readStoredWorkflow(bundle);
    const lost = [...this.#flow.workflow.nodes.values()].find(({ key, type }) => nodes.get(key)?.type !== type);
    if (lost)
      throw new InputError(
        `The node "${lost.key}" is gone, or has another type, and the run may still need it. Put it back, or start a new run.`,
      );
    await this.#flow.useVersion(bundle);
  }
}

/** The visit that runs the node again, if there is a debugger and it says so. */
export async function debugFailure(
  flow: Flow,
  error: StepError,
  args: JsonObject | undefined,
  signal: AbortSignal,
): Promise<Visit | undefined> {
  if (!flow.services.debugger) return undefined;
  await flow.events.flush();
  const choice = await abortable(flow.services.debugger.pause(new PausedStep(flow, error, args, signal)), signal);
  return choice === 'again' ? { error, next: { paths: [error.node], via: 'retry' } } : undefined;
}
