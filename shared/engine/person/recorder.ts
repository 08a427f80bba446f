// Records a person's work as the model's is recorded, so that a script can be repaired from it.
import type { AgentPage } from '../../agent/agent-page.ts';
import type { SecretFilter } from '../../agent/secret-filter.ts';
import { hiddenText, type ActionEffects, type BrowserAction } from '../../contract/actions.ts';
import { ignore } from '../../core/errors.ts';
import { cutText } from '../../core/text.ts';
import type { ScriptContext } from '../context.ts';
import type { Element } from './elements.ts';

export class Recorder {
  /** Every request that could have changed something. */
  readonly sent: string[] = [];
  readonly #context: ScriptContext;
  readonly #agentPage: AgentPage;
  readonly #filter: SecretFilter;
  /** The newest action is held back, since its effects are known only when the next begins. */
  #last: { action: BrowserAction; effects: ActionEffects; typedIn?: string; isPassword?: boolean } | undefined;
  #lastPage = '';

  constructor(context: ScriptContext, agentPage: AgentPage, filter: SecretFilter) {
    this.#context = context;
    this.#agentPage = agentPage;
    this.#filter = filter;
  }

  get allSent(): string[] {
    return [...this.sent, ...(this.#last?.effects.sent ?? [])].slice(-20);
  }

  /** Call this before the action is performed. */
  async begin(action: BrowserAction): Promise<void> {
    await this.flush();
    this.#last = { action, effects: this.#agentPage.beginEffects() };
  }

  /** Keys that follow each other in a field are one `fill`, with the text after the last. Returns true for the first. */
  async beginTyping({ target, isPassword }: Element): Promise<boolean> {
    if (this.#last?.typedIn === target.selector) return false;
    await this.flush();
    const action = { tool: 'fill', ...target, text: '' } as const;
    this.#last = { action, effects: this.#agentPage.beginEffects(), typedIn: target.selector, isPassword };
    return true;
  }

  noteText(text: string): void {
    if (this.#last?.action.tool === 'fill') this.#last.action.text = text;
  }

  /** Turns the newest action into another, such as a click into the upload that it led to. */
  replace(change: (last: BrowserAction) => BrowserAction): void {
    if (this.#last) this.#last.action = change(this.#last.action);
  }

  /** Writes the newest action, and then what the page shows now. */
  async flush(): Promise<void> {
    const [last, { events, state, observer }] = [this.#last, this.#context];
    this.#last = undefined;
    if (last) {
      const action =
        last.action.tool === 'fill'
          ? { ...last.action, text: this.#shown(last.action.text, last.isPassword) }
          : last.action;
      const sent = last.effects.sent.map((request) => this.#filter.toModel(request));
      this.sent.push(...sent);
      observer.onAction('person', action, false);
      events.emit({ type: 'person.action', node: state.node, ...action, ...last.effects, sent, ok: true });
    }
    if (this.#agentPage.dialog) return;
    const snapshot = await this.#agentPage.look().catch(ignore);
    const marks = snapshot?.marks.filter(([, name]) => !this.#filter.containsSecret(name));
    const page = { url: cutText(this.#filter.toModel(this.#agentPage.page.url()), 2000), marks: marks ?? [] };
    if (marks && this.#lastPage !== (this.#lastPage = JSON.stringify(page)))
      events.emit({ type: 'person.page', node: state.node, ...page });
  }

  /** A stored credential is recorded as its token, and any other password not at all. */
  #shown(text: string, isPassword = false): string {
    if (!isPassword || text === '') return this.#filter.toModel(text);
    const masked = this.#filter.toModel(text);
    if (/^##[^#]+##$/.test(masked) && masked !== text) return masked;
    this.#filter.hide(text);
    return hiddenText;
  }
}
