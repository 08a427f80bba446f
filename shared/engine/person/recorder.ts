// Records a person's work as the model's is recorded, so that a script can be written or repaired from it.
import type { AgentPage } from '../../agent/agent-page.ts';
import type { SecretFilter } from '../../agent/secret-filter.ts';
import { hiddenText, type ActionEffects, type BrowserAction, type Pointed } from '../../contract/actions.ts';
import type { Screen } from '../../contract/live.ts';
import { ignore } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { cutText } from '../../core/text.ts';
import type { TypedPassword } from '../../storage/live.ts';
import type { ScriptContext } from '../context.ts';
import type { Element } from './elements.ts';

/** What a recording for a new workflow or node needs, and a repair does not. */
export interface RecordingHost {
  questionId: string;
  data(): JsonObject | null;
  keepPassword(step: number, password: TypedPassword): Promise<void>;
}

interface Newest {
  action: BrowserAction;
  effects: ActionEffects;
  typedIn?: string;
  password?: Omit<TypedPassword, 'value'> | undefined;
}

export class Recorder {
  /** Every request that could have changed something. */
  readonly sent: string[] = [];
  readonly #context: ScriptContext;
  readonly #agentPage: AgentPage;
  readonly #filter: SecretFilter;
  /** The newest action is held back, since its effects are known only when the next begins. */
  #last: Newest | undefined;
  #lastPage = '';
  #tab: AgentPage['page'] | undefined;
  readonly #host: RecordingHost;
  /** How many steps the recording has. It is undefined until the person begins one. */
  #steps: number | undefined;
  /** What the page showed before the newest action, and before the last one that sent something. */
  #shownBefore = { newest: '', sending: '' };

  constructor(context: ScriptContext, agentPage: AgentPage, filter: SecretFilter, host: RecordingHost) {
    this.#host = host;
    this.#context = context;
    this.#agentPage = agentPage;
    this.#filter = filter;
  }

  get allSent(): string[] {
    return [...this.sent, ...(this.#last?.effects.sent ?? [])].slice(-20);
  }

  get newest(): Screen['newest'] {
    const [last, step] = [this.#last, this.#steps];
    if (!last || step === undefined) return undefined;
    const shown = (text: string): string => cutText(this.#filter.toModel(text), 2000);
    const { action, password, effects } = last;
    const typed = action.tool === 'fill' ? { ...action, text: password ? hiddenText : shown(action.text) } : action;
    return { step, action: typed, sent: effects.sent.map(shown) };
  }

  /** Begins a recording. If one has begun, this writes all that has been done in it so far. */
  async checkpoint(checkpoint: string): Promise<void> {
    if (this.#last && !this.#agentPage.dialog) await this.#agentPage.settle();
    await this.flush();
    const [{ events, state }, { questionId }] = [this.#context, this.#host];
    const isFirst = this.#steps === undefined;
    events.emit({
      type: 'person.recording',
      node: state.node,
      questionId,
      checkpoint,
      data: isFirst ? this.#host.data() : null,
    });
    if (!isFirst) return;
    [this.#steps, this.#lastPage] = [0, ''];
    await this.flush();
  }

  async point(pointed: Omit<Pointed, 'isNew'>): Promise<void> {
    if (this.#steps === undefined) throw new Error('Begin a recording first.');
    await this.flush();
    const isNew = pointed.content !== '' && !this.#shownBefore.sending.includes(lettersOf(pointed.content));
    const { text, content, reading } = pointed;
    if (this.#filter.containsSecret(text) && pointed.purpose === 'read')
      throw new Error('A credential cannot be read.');
    const hide = (shown: string): string => this.#filter.toModel(shown);
    const shown = {
      ...pointed,
      text: hide(text),
      content: hide(content),
      reading: reading && { ...reading, text: hide(reading.text) },
    };
    this.#context.events.emit({ type: 'person.pointed', node: this.#context.state.node, ...shown, isNew });
    this.#steps++;
  }

  noteDownload(name: string): void {
    this.#last?.effects.downloads.push(cutText(name, 200));
  }

  /** Call this before the action is performed. */
  async begin(action: BrowserAction): Promise<void> {
    await this.flush();
    this.#last = { action, effects: this.#agentPage.beginEffects() };
  }

  /** Keys that follow each other in a field are one `fill`, with the text after the last. Returns true for the first. */
  async beginTyping({ target, isPassword, isCode = false, locator }: Element): Promise<boolean> {
    if (this.#last?.typedIn === target.selector) return false;
    await this.flush();
    const action = { tool: 'fill', ...target, text: '' } as const;
    // The field may be in a frame of another site. The frame's address comes from the browser, and not from the page.
    const handle = isPassword && this.#steps !== undefined ? await locator.elementHandle() : undefined;
    const password = isPassword
      ? { origin: URL.parse((await handle?.ownerFrame())?.url() ?? '')?.origin ?? '', isCode }
      : undefined;
    this.#last = { action, effects: this.#agentPage.beginEffects(), typedIn: target.selector, password };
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
          ? { ...last.action, text: this.#shown(last.action.text, !!last.password) }
          : last.action;
      if (
        this.#steps !== undefined &&
        last.password &&
        'text' in last.action &&
        'text' in action &&
        action.text === hiddenText
      )
        await this.#host.keepPassword(this.#steps, { ...last.password, value: last.action.text ?? '' });
      if (this.#steps !== undefined) this.#steps++;
      if (last.effects.sent.length > 0) this.#shownBefore.sending = this.#shownBefore.newest;
      const sent = last.effects.sent.map((request) => this.#filter.toModel(request));
      this.sent.push(...sent);
      observer.onAction('person', action, false);
      events.emit({ type: 'person.action', node: state.node, ...action, ...last.effects, sent, ok: true });
    }
    const [was, { page: now, tabs }] = [this.#tab, this.#agentPage];
    this.#tab = now;
    // A script would stay in a window that has closed itself.
    if (this.#steps !== undefined && was?.isClosed() && was !== now && last?.action.tool !== 'close_tab') {
      this.#last = {
        action: { tool: 'switch_tab', tab: tabs.indexOf(now) + 1 },
        effects: this.#agentPage.beginEffects(),
      };
      return this.flush();
    }
    if (this.#agentPage.dialog) return;
    const snapshot = await this.#agentPage.look().catch(ignore);
    const lines = this.#steps === undefined ? [] : (snapshot?.lines ?? []).filter(({ role }) => !role.startsWith('/'));
    this.#shownBefore.newest = lettersOf(lines.map(({ name = '', content = '' }) => name + content).join(''));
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

/** A script that waits for a text lets its numbers differ, so they do not make it new. */
function lettersOf(text: string): string {
  return text.replace(/\P{L}/gu, '').toLowerCase();
}
