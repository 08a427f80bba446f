// Builds what a node may use from the flow that this process holds.
import { inParallel } from '../../core/async.ts';
import { formatDuration } from '../../core/duration.ts';
import type { JsonObject } from '../../core/json.ts';
import { OneTimeCodes } from '../../credentials/one-time-codes.ts';
import { answerPrefix } from '../../credentials/tokens.ts';
import { AnswerKey } from '../../storage/answer-keys.ts';
import { rootFlow, type FlowItem } from '../../storage/flow-items.ts';
import { exists } from '../../storage/table.ts';
import { retryIfReplaced } from '../../storage/values.ts';
import { nodeOf } from '../../workflow/model/graph.ts';
import { egressOf } from '../browser/browser-options.ts';
import type { ClosedQuestion, NodeContext } from '../context.ts';
import { branchesOf } from '../state/branches.ts';
import { matchEarlierBranches } from '../state/earlier-branches.ts';
import { readDictionary } from '../state/flow-data.ts';
import { sendingOf } from '../state/key-owners.ts';
import { StepOnce } from '../state/once.ts';
import { updateWaitingStatus } from '../state/run-status.ts';
import { StepSending } from '../state/sending.ts';
import { markActed, ownVariables } from '../state/transitions.ts';
import { debugFailure } from './debug.ts';
import type { Flow } from './flow.ts';

const flowIdPattern = /^[\w-]{1,80}$/;

export function nodeContextOf(flow: Flow, stopped: AbortSignal, endsAt: number, exitsAt = Infinity): NodeContext {
  const { services, store, lease, workflow, bundle, state, data, request, events, files, session } = flow;
  const secrets = flow.secrets.forStep(oneTimeCodesOf(flow));
  const { values, agents, clock } = store;
  const sending = sendingBy(flow);
  const signal = sending ? AbortSignal.any([stopped, sending.signal]) : stopped;
  // Scripts know the root flow by the run's id.
  const publicId = (flowId: string): string => (flowId === rootFlow ? store.id : flowId);

  const context: NodeContext = {
    ...{ workflow, state, data, secrets, events, values, clock, signal },
    ...{ request, agents, bundle, files, session, endsAt, flowId: store.flowId, models: flow.models },
    isRehearsal: flow.isRehearsal,
    scopesFor: (template) => flow.scopesFor(template),

    closeQuestion: (id) => closeQuestion(flow, id),
    async keepSecretAnswer(questionId, value) {
      const key = answerPrefix + questionId;
      await store.secrets.put(key, { value: services.cipher.seal(value, store.sealedAs.answer) });
      return secrets.add(key, { value });
    },

    async lendVariables() {
      if (!state.outputs || state.outputs.borrowed)
        await lease.apply(ownVariables(await data.writeOutputs(values, state)));
    },
    saveBrowser: () => flow.browser.save().then(() => flow.state),
    async branchesOf(fanOut) {
      const branches = (await branchesOf(store, fanOut)).map(({ item }) => item);
      // A branch's runner may have died between its last commit and publishing it.
      await inParallel(branches, (branch) => store.publishStep(branch));
      return branches;
    },
    matchEarlierBranches: (tries, work) => matchEarlierBranches(store, tries, work),

    ...{ batches: store.batches, items: store.items, ledger: flow.ledger, sending },
    place: () => placeOf(flow, state),
    hasLivePage: () => flow.browser.live !== undefined && !flow.browser.live.hasDied,
    hasTypedInput: () => flow.browser.hasTypedInput(),
    hasLostPage: () => flow.browser.hasLostPage,

    once: new StepOnce(flow.keys, services, secrets, lease),
    flowContext: {
      flowId: publicId(store.flowId),
      parentFlowId: state.branch && publicId(state.branch.parent),
      rootFlowId: store.id,
      sessionId: request.session.sessionID,
      requestId: request.session.requestID,
    },
    observer: flow.evidence,
    egress: () => egressOf(flow),
    dateOffsetMs: flow.harness?.simulation?.dateOffsetMs,
    async beforeOutwardCall() {
      await files.save();
      await sending?.beforeActing();
      if (!flow.hasActed) await lease.apply(markActed(flow.state));
      await context.once.confirm();
      await lease.confirm();
    },
    dictionaryOf: (flowId) => retryIfReplaced(() => dictionaryOf(flow, flowId === store.id ? rootFlow : flowId)),
    closeDictionaryOf: (flowId) => closeDictionary(flow, flowId === store.id ? rootFlow : flowId),
    debug: (error, args) => debugFailure(flow, context, error, args),

    hasActed: () => flow.hasActed,
    pageEndsAt: () => flow.browser.session?.expiresAt ?? exitsAt,
    isPageRemote: flow.browser.session !== undefined,
    async openBrowser() {
      const browser = await flow.browser.open(signal);
      await flow.evidence.beforeStep(browser);
      return browser;
    },
  };
  return context;
}

function sendingBy({ store, state, workflow, ledger }: Flow): StepSending | undefined {
  const [sending, node] = [sendingOf(store, state), nodeOf(workflow, state.node)];
  return sending && 'idempotent' in node && !node.idempotent ? new StepSending(ledger, sending) : undefined;
}

async function placeOf(flow: Flow, { branch }: FlowItem): Promise<string> {
  if (!branch) return '';
  return `${await placeOf(flow, await flow.store.ofFlow(branch.parent).flow())}/${branch.node}[${branch.index}]`;
}

function oneTimeCodesOf({ services, events, state }: Flow): OneTimeCodes {
  return new OneTimeCodes(services.storage, (key, ms) => {
    const wait = formatDuration(Math.ceil(ms / 1000) * 1000);
    const text = `The current code of ##${key}## has been used. Waiting ${wait} for the next one.`;
    events.emit({ type: 'log.info', node: state.node, text });
  });
}

async function closeQuestion({ services, store, harness }: Flow, id: string): Promise<ClosedQuestion> {
  // One write closes the question and reads it, so an answer that was accepted is never missed.
  const asked = await store.questions.update(store.flowId, { set: { closed: true } }, [exists]);
  if (asked?.key) await new AnswerKey(services.storage, asked.key).remove(asked.id, asked.since);
  await updateWaitingStatus(store);
  const { answer, hasGivenUp = false, holder } = asked?.id === id ? asked : {};
  const given = answer && !hasGivenUp ? services.cipher.open(answer, store.sealedAs.answer) : undefined;
  harness?.onAnswer?.(given);
  return { answer: given, hasGivenUp, wasHeld: holder !== undefined };
}

async function dictionaryOf({ store, request }: Flow, flowId: string): Promise<JsonObject | null> {
  const flow = flowIdPattern.test(flowId) && (await store.flows.get(flowId));
  return flow && !flow.dictionaryClosed ? readDictionary(store.values, flow, request.inputs) : null;
}

async function closeDictionary({ store }: Flow, flowId: string): Promise<boolean> {
  if (flowId === store.flowId) throw new TypeError('A script cannot close the dictionary that it runs on.');
  if (!flowIdPattern.test(flowId)) return false;
  const isOpen = { field: 'dictionaryClosed', exists: false };
  return (await store.ofFlow(flowId).updateFlow({ set: { dictionaryClosed: true } }, [isOpen])) !== undefined;
}
