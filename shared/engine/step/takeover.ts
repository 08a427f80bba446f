// A flow's page in the hands of a person: opening it to them, and going on as they have chosen.
import type { PageInput } from '../../contract/live.ts';
import type { StepError } from '../../contract/run.ts';
import { StepwrightError } from '../../core/errors.ts';
import { own } from '../../core/json.ts';
import type { Question } from '../../storage/questions.ts';
import { loadVersion } from '../../storage/versions.ts';
import { nodeOf, type WorkflowNode } from '../../workflow/model/graph.ts';
import type { NodeContext } from '../context.ts';
import { ifSmall, recordStart } from '../fallback/recording.ts';
import { failWithoutModel } from '../nodes/browser.ts';
import { again, done, invite, inviteAgain, toPrefix } from '../person/invitation.ts';
import { PersonSession } from '../person/session.ts';
import { resolveArgs } from '../scripts/args.ts';
import { sendingOf } from '../state/key-owners.ts';
import { failFlow, follow, stepErrorOf, type NodePause, type NodeResult } from '../state/node-result.ts';
import { ScriptNotRun } from '../state/once.ts';
import { BrowserLost } from '../state/stops.ts';
import type { Flow } from './flow.ts';
import { nodeContextOf } from './node-context.ts';

/** Lets a person work on the page until the flow's next step. It does nothing if they already can. */
export async function openToPerson(flow: Flow, { id, wording }: Question): Promise<void> {
  const {
    services,
    store,
    lease,
    view,
    browser: { live: browser },
  } = flow;
  const { takeover } = await store.values.read(wording);
  if (flow.person || !takeover || !browser) return;
  const context = nodeContextOf(flow, lease.signal, Infinity);
  const node = nodeOf(flow.workflow, flow.state.node);
  const lastSeqs = new Map<string, number>();
  let begun: Promise<void> | undefined;
  const begin = async (): Promise<void> => {
    await takeKeys(flow, context, node);
    if (node.type !== 'browser' || takeover.why !== 'failure') return;
    const item = flow.itemIndex === undefined ? undefined : own(flow.data.variables, 'item');
    const args = resolveArgs(node, flow.data).args ?? (item === undefined ? {} : { item });
    const start = recordStart(context, node, { why: 'fallback', data: flow.data, args });
    flow.events.emit({ type: 'person.started', node: node.key, ...start });
  };
  let hasPasswords = false;
  flow.person = new PersonSession({
    ...{ context, browser, view, credentials: takeover.credentials, pollMs: services.live.inputMs },
    recording: {
      questionId: id,
      data() {
        const item = flow.itemIndex === undefined ? undefined : own(flow.data.variables, 'item');
        return ifSmall({ inputs: flow.data.inputs, ...(item !== undefined && { item }) });
      },
      keepPassword(step, password) {
        hasPasswords = true;
        return store.live.keepPassword(id, step, services.cipher.seal(password, store.sealedAs.input));
      },
      async end() {
        if (hasPasswords) await store.live.forgetPasswords(id);
      },
    },
    async takeInputs() {
      // A request that was repeated after its first copy had been taken is stored again.
      const fresh = (await store.live.takeInputs(id)).filter(({ from, seq }) => {
        const isFresh = seq > (lastSeqs.get(from) ?? 0);
        if (isFresh) lastSeqs.set(from, seq);
        return isFresh;
      });
      return fresh.flatMap(({ inputs }): PageInput[] => services.cipher.open(inputs, store.sealedAs.input));
    },
    async beforeActing() {
      await (begun ??= begin());
      await context.beforeOutwardCall();
    },
  });
}

/** A request to pause waits for a step that has a page to hand over. */
export function canPauseBefore({ browser }: Flow, node: WorkflowNode): boolean {
  return node.type === 'browser' || browser.live !== undefined;
}

export async function pauseBefore(context: NodeContext, node: WorkflowNode): Promise<NodePause> {
  await context.openBrowser();
  return invite(context, node, { why: 'request' });
}

/** The result of a step that was handed to a person, or undefined if its node is now to run as usual. */
export async function resultOfTakeover(
  flow: Flow,
  context: NodeContext,
  node: WorkflowNode,
  question: Question,
): Promise<NodeResult | NodePause | undefined> {
  const { text, takeover } = await context.values.read(question.wording);
  const { answer, hasGivenUp, wasHeld } = await context.closeQuestion(question.id);
  const error = takeover?.error ?? undefined;
  const byPerson = { byPerson: true, error, ...(error && { fellBack: true }) };

  if (typeof answer === 'string' && answer !== again) {
    await takeKeys(flow, context, node).catch(unlessNotRun);
    await context.once.markDone(null);
    const summary = 'A person did this step.';
    if (answer !== done) return { ...follow([answer.slice(toPrefix.length)], 'person'), ...byPerson, summary };
    const ending = { status: 'completed', outcome: 'success', result: null } as const;
    return {
      ...(flow.state.batch?.path?.kind === 'flow' ? { kind: 'end', ending } : follow([])),
      ...byPerson,
      summary,
    };
  }
  const version = own(answer, 'version');
  if (answer === again || typeof version === 'string') {
    if (error) {
      await reserveOnce(context, node).catch(unlessNotRun);
      await context.once.releaseIfHeld();
    }
    if (typeof version === 'string') await flow.useVersion(await loadVersion(flow.services.storage.blobs, version));
    const summary = `A person chose to run the step again${version ? ', with the edited workflow' : ''}.`;
    return error && { ...follow([node.key], 'retry'), error, summary };
  }

  const isPageGone = !hasGivenUp && !context.hasLivePage();
  if (isPageGone && takeover && flow.state.page === 'saved') {
    await context.openBrowser();
    return inviteAgain(context, node, { text, takeover });
  }
  if (!hasGivenUp && !wasHeld) {
    if (!error) return undefined;
    if (isPageGone && !takeover?.mayHaveSent) throw new BrowserLost('The page was lost while it waited for a person.');
  }
  if (hasGivenUp) await takeKeys(flow, context, node).catch(unlessNotRun);
  else await reserveOnce(context, node).catch(unlessNotRun);
  const end = hasGivenUp
    ? 'A person gave up.'
    : isPageGone
      ? 'The page was lost before a person had finished.'
      : 'Nobody finished the step in time.';
  if (error && node.type === 'browser') return failWithoutModel(context, node, withEnd(error, end));
  return failFlow('no_answer', stepErrorOf(context, node, new StepwrightError('NoAnswer', end)));
}

/** A person can send anything from any node, so they act under the step's key and the item's. */
async function takeKeys({ store, state, ledger }: Flow, context: NodeContext, node: WorkflowNode): Promise<void> {
  await reserveOnce(context, node);
  const sending = sendingOf(store, state);
  if (sending) await ledger.beforeActing(sending);
}

async function reserveOnce({ once, scopesFor }: NodeContext, node: WorkflowNode): Promise<void> {
  await once.reserve('once' in node ? node.once : undefined, scopesFor);
}

/** Another step has the key, and keeps it. */
function unlessNotRun(error: unknown): void {
  if (!(error instanceof ScriptNotRun)) throw error;
}

function withEnd(error: StepError, end: string): StepError {
  return { ...error, message: `${error.message}\n${end}` };
}
