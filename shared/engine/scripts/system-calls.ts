// The host's answers to the blocking calls of the `system/*` modules.
import { asError, LimitError } from '../../core/errors.ts';
import type { Json, JsonObject } from '../../core/json.ts';
import type { Reply } from '../../sandbox/messages.ts';
import type { SystemCall } from '../../sandbox/system-messages.ts';
import { rootFlow } from '../../storage/flow-items.ts';
import { againIfReplaced } from '../../storage/values.ts';
import { AgentCalls } from '../../system/agent-calls.ts';
import { base64Of, hmacOf } from '../../system/credential-calls.ts';
import { FileError } from '../../system/files/errors.ts';
import { keysOf, lookUp } from '../../workflow/expressions/data-paths.ts';
import type { Flow } from '../step/flow.ts';

export class SystemCalls {
  readonly agents: AgentCalls;
  readonly #flow: Flow;
  #lastDictionary: { flowId: string; dictionary: JsonObject | null } | undefined;

  constructor(flow: Flow) {
    this.#flow = flow;
    this.agents = new AgentCalls(flow.store.agents, flow.request.session);
  }

  async answer(call: SystemCall): Promise<Reply> {
    try {
      return { value: await this.#perform(call) };
    } catch (error) {
      if (!(
        error instanceof LimitError ||
        error instanceof TypeError ||
        error instanceof FileError ||
        asError(error).name === 'CredentialError'
      ))
        throw error;
      const { name, message } = asError(error);
      return {
        thrown: {
          name,
          message: error instanceof FileError ? `${error.code}: ${error.hint ?? 'the file cannot be saved'}.` : message,
        },
      };
    }
  }

  async #perform(call: SystemCall): Promise<unknown> {
    const { session, secrets, files } = this.#flow;
    if (['session.set', 'session.clear', 'agent.consume'].includes(call.op)) await this.#flow.beforeOutwardCall();
    switch (call.op) {
      case 'session.get':
        return session.get(secrets.mask(call.key));
      case 'session.set':
        return session.set(secrets.mask(call.key), secrets.mask(call.value));
      case 'session.size':
        return session.size();
      case 'session.clear':
        return session.clear();
      case 'agent.write':
        return this.agents.write(call.kind, secrets.mask(call.entry));
      case 'agent.read':
        return this.agents.read(call.filter);
      case 'agent.consume':
        return this.agents.consume(call.filter);
      case 'dictionary.get':
        return lookUp(await this.#dictionaryOf(call.flowId), keysOf(call.path)) ?? null;
      case 'once.release':
        return this.#flow.once.release();
      case 'once.find':
        return (await this.#flow.once.keys.find(secrets.mask(call.key).normalize('NFC'))) ?? null;
      case 'credentials.base64':
        return base64Of(secrets, call.text);
      case 'credentials.hmac':
        return hmacOf(secrets, call.options);
      case 'chat.file':
        return files.addDownload(
          secrets.mask(call.name),
          secrets.tokens.deactivateBytes(Buffer.from(call.base64, 'base64')),
        );
    }
  }

  /** As of that flow's last commit. A script tends to ask one flow for several values. */
  async #dictionaryOf(flowId: string): Promise<Json> {
    const { store, request } = this.#flow;
    const read = async (): Promise<JsonObject | null> => {
      const flow = /^[\w-]{1,80}$/.test(flowId) && (await store.flows.get(flowId === store.id ? rootFlow : flowId));
      return flow ? (flow.dictionary ? store.values.read(flow.dictionary) : request.inputs) : null;
    };
    if (this.#lastDictionary?.flowId !== flowId)
      this.#lastDictionary = { flowId, dictionary: await againIfReplaced(read) };
    return this.#lastDictionary.dictionary;
  }
}
