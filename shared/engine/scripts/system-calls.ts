// The host's answers to the blocking calls of the `system/*` modules.
import { asError, LimitError } from '../../core/errors.ts';
import { own, type Json, type JsonObject } from '../../core/json.ts';
import { keyPattern } from '../../credentials/credential.ts';
import type { Reply } from '../../sandbox/messages.ts';
import type { SystemCall } from '../../sandbox/system-messages.ts';
import { AgentCalls } from '../../system/agent-calls.ts';
import { base64Of, charactersOf, hmacOf } from '../../system/credential-calls.ts';
import { FileError } from '../../system/files/errors.ts';
import { lookUp, parsePath } from '../../workflow/expressions/data-paths.ts';
import type { ScriptContext } from '../context.ts';

const takesEffectAtOnce = new Set<SystemCall['op']>([
  'session.set',
  'session.clear',
  'agent.consume',
  'agent.delete',
  'dictionary.close',
]);
const credentialKey = new RegExp(`^${keyPattern}$`);

export class SystemCalls {
  readonly agents: AgentCalls;
  readonly #context: ScriptContext;
  #lastDictionary: { flowId: string; dictionary: JsonObject | null } | undefined;

  constructor(context: ScriptContext) {
    this.#context = context;
    this.agents = new AgentCalls(context.agents, context.request.session);
  }

  async answer(call: SystemCall): Promise<Reply> {
    try {
      return { value: await this.#perform(call) };
    } catch (error) {
      const { name, message } = asError(error);
      if (error instanceof FileError)
        return { thrown: { name, message: `${error.code}: ${error.hint ?? 'the file cannot be saved'}.` } };
      if (error instanceof LimitError || error instanceof TypeError || name === 'CredentialError')
        return { thrown: { name, message } };
      throw error;
    }
  }

  async #perform(call: SystemCall): Promise<unknown> {
    const { session, secrets, files } = this.#context;
    if (takesEffectAtOnce.has(call.op)) await this.#context.beforeOutwardCall();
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
      case 'agent.delete':
        return (await this.#context.agents.consume(call.filter, [])).length > 0;
      case 'secrets.get': {
        // Any other script can name a credential only with a token in its own source.
        const mayRead = this.#context.workflow.keen && credentialKey.test(call.name) && secrets.has(call.name);
        return mayRead ? secrets.tokens.placeholder(call.name) : undefined;
      }
      case 'dictionary.close':
        this.#lastDictionary = undefined;
        return this.#context.closeDictionaryOf(call.flowId);
      case 'dictionary.get':
        return lookUp(await this.#dictionaryOf(call.flowId), parsePath(call.path)) ?? null;
      case 'dictionary.load':
        return own(this.#context.data.dictionary, call.key) ?? null;
      case 'once.release':
        await this.#context.once.release();
        return this.#context.sending?.release();
      case 'once.find':
        return (await this.#context.once.find(call.key)) ?? null;
      case 'credentials.base64':
        return base64Of(secrets, call.text);
      case 'credentials.characters':
        return charactersOf(secrets, call.text);
      case 'credentials.hmac':
        return hmacOf(secrets, call.options);
      case 'chat.file':
        return files.addDownload(
          secrets.mask(call.name),
          secrets.tokens.deactivateBytes(Buffer.from(call.base64, 'base64')),
        );
    }
  }

  /** A script tends to ask one flow for several values, so the last dictionary is kept. */
  async #dictionaryOf(flowId: string): Promise<Json> {
    if (this.#lastDictionary?.flowId !== flowId)
      this.#lastDictionary = { flowId, dictionary: await this.#context.dictionaryOf(flowId) };
    return this.#lastDictionary.dictionary;
  }
}
