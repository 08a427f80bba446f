import { randomUUID } from 'node:crypto';
import { CdpConnection } from '../../browser/providers/remote/connection.ts';
import { browserVariable, serviceNamed } from '../../browser/providers/remote/names.ts';
import type { RemoteContext } from '../../browser/providers/remote/provider.ts';
import { UnreachableError, type BrowserService, type StartedSession } from '../../browser/providers/remote/service.ts';
import { backOff } from '../../core/async.ts';
import { systemClock } from '../../core/clock.ts';
import { asError, ignore, StepwrightError, Stop } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { browserTurns, remoteSessions, type RemoteSession } from '../../storage/remote-sessions.ts';
import { exists, isNew, type Table } from '../../storage/table.ts';
import { endSession, isOver, keptUntil } from '../state/remote-sessions.ts';
import type { BrowserOwner } from './browser-options.ts';

type Known = RemoteSession & { token: string };

/** Another flow has the browser. `since` is when this one first asked for it. */
export interface Busy {
  since: number;
  holder: Pick<RemoteSession, 'run' | 'flow'>;
}

/** A flow's session in a remote browser: its turn, its start, its connections and its end. */
export class FlowSession {
  readonly name: string;
  readonly #flow: BrowserOwner;
  readonly #sessions: Table<RemoteSession>;
  readonly #warn: (text: string) => void;
  #service: BrowserService | undefined;
  #known: Known | undefined;

  constructor(flow: BrowserOwner, name: string, warn: (text: string) => void) {
    this.name = name;
    this.#flow = flow;
    this.#sessions = remoteSessions(flow.services.storage);
    this.#warn = warn;
  }

  get expiresAt(): number {
    return this.#known?.expiresAt ?? Infinity;
  }

  /** Returns undefined once the flow may use the browser. */
  async takeTurn(): Promise<Busy | undefined> {
    const { turnKey } = await this.#findService();
    const known = await this.#find();
    const session = known ?? (await this.#register());
    if (!session.isWaiting) return undefined;
    const holder = turnKey === undefined ? undefined : await this.#claim((await this.#lender()) ?? turnKey, session);
    if (!holder) return (await this.#update(session, { isWaiting: undefined })) ? undefined : this.takeTurn();
    if (!known) {
      const who = holder.run === session.run ? 'another flow of this run' : `the run ${holder.run}`;
      const text = `Waiting for the browser "${this.name}", which serves one flow at a time. It is in use by ${who}.`;
      this.#flow.events.emit({ type: 'browser.waiting', node: this.#flow.lease.flow.node, browser: this.name, text });
    }
    return { since: session.since, holder };
  }

  /** Gives an empty context, in a session that it starts if need be. */
  async start(triesLeft: number = limits.recoveriesInARow): Promise<RemoteContext> {
    const busy = await this.takeTurn();
    if (busy || !this.#known) {
      const text = `The browser "${this.name}" is in use by the run ${busy?.holder.run}, and this step cannot wait for it.`;
      throw new StepwrightError('BrowserBusy', text);
    }
    const [session, service] = [this.#known, await this.#findService()];
    const started = session.id === undefined ? await this.#startAt(service, session) : { id: session.id };
    const isOurs = await this.#update(session, started);
    if (!isOurs) await service.end(started);
    const connection = isOurs ? await this.#connect(started.id) : undefined;
    if (!connection) {
      await this.end();
      if (triesLeft > 1) return this.start(triesLeft - 1);
      throw this.#unreachable('each of its sessions ended as soon as it began');
    }
    try {
      // A process has died while it was filling this one.
      if (session.contextId !== undefined) await connection.disposeContext(session.contextId);
      const contextId = await connection.createContext();
      // A process that is killed here leaves a context that nobody knows of. It is empty, and has no tab or process.
      await using unstored = new AsyncDisposableStack();
      unstored.defer(() => connection.disposeContext(contextId));
      if (!(await this.#update(session, { contextId }))) throw new Error('its session was ended as it began');
      unstored.move();
      return { connection, contextId };
    } catch (error) {
      await connection[Symbol.asyncDispose]();
      throw error instanceof Stop ? error : this.#unreachable(asError(error).message);
    }
  }

  /** Gives the context that the flow has been using, or undefined if that is gone. */
  async rejoin(): Promise<RemoteContext | undefined> {
    const { id, contextId } = (await this.#find()) ?? {};
    const isLive = id !== undefined && this.#flow.lease.store.clock.now() < this.expiresAt;
    const connection = isLive ? await this.#connect(id) : undefined;
    if (!connection) return undefined;
    if (contextId !== undefined && (await connection.hasContext(contextId).catch(ignore)))
      return { connection, contextId };
    await connection[Symbol.asyncDispose]();
    return undefined;
  }

  /** The lease's write comes first, so that a process that has lost the flow cannot end its session. */
  async end(): Promise<void> {
    const token = this.#flow.lease.flow.remoteSession;
    if (token === undefined) return;
    await this.#flow.lease.apply({ remoteSession: undefined, tabs: undefined });
    await this.#end(token);
  }

  /** This process is leaving the flow. The session stays, unless it would only cost money and keep others waiting. */
  async leave(): Promise<void> {
    const { remoteSession: token, ending, pause } = this.#flow.lease.flow;
    if (token === undefined) return;
    const isSleeping = pause !== undefined && 'until' in pause && !pause.question;
    const session = isSleeping ? await this.#find() : undefined;
    if (ending || (isSleeping && session && pause.until > keptUntil(pause, session))) await this.#end(token);
  }

  async #end(token: string): Promise<void> {
    this.#known = undefined;
    const warning = await endSession(this.#flow.services, token);
    if (warning) this.#warn(warning);
  }

  async #findService(): Promise<BrowserService> {
    return (this.#service ??= await serviceNamed(this.name, this.#flow.services.browserAddresses));
  }

  async #find(): Promise<Known | undefined> {
    const token = this.#flow.lease.flow.remoteSession;
    const found = token === undefined ? undefined : await this.#sessions.get(token);
    const isUsable = token !== undefined && found?.name === this.name && found.endingSince === undefined;
    return (this.#known = isUsable ? { ...found, token } : undefined);
  }

  /** The flow names the token first, because a stored session that no flow names is swept. */
  async #register(): Promise<Known> {
    const [{ lease }, { store }, token] = [this.#flow, this.#flow.lease, randomUUID()];
    await this.end();
    await Promise.all([lease.apply({ remoteSession: token }), store.updateRun({ set: { browser: this.name } })]);
    const session = { run: store.id, flow: store.flowId, name: this.name, since: store.clock.now(), isWaiting: true };
    await this.#sessions.put(token, session);
    return (this.#known = { ...session, token });
  }

  /** Returns false if someone has begun to end the session. */
  async #update({ token }: Known, set: Partial<RemoteSession>): Promise<boolean> {
    const updated = await this.#sessions.update(token, { set }, [exists, { field: 'endingSince', exists: false }]);
    this.#known = updated && { ...updated, token };
    return updated !== undefined;
  }

  /** A flow that waits for its branches lends them its turn. Its own tabs stay, in a context that they cannot see. */
  async #lender(): Promise<string | undefined> {
    const { flow, store } = this.#flow.lease;
    for (let { branch } = flow; branch;) {
      const parent = await store.ofFlow(branch.parent).flow();
      const session = parent.remoteSession && (await this.#sessions.get(parent.remoteSession));
      if (session && !session.isWaiting && session.endingSince === undefined) return parent.remoteSession;
      ({ branch } = parent);
    }
    return undefined;
  }

  /** Returns the session that has the turn, unless that is now this one. */
  async #claim(key: string, { token }: Known): Promise<RemoteSession | undefined> {
    const [{ services }, turns] = [this.#flow, browserTurns(this.#flow.services.storage)];
    for (;;) {
      const last = (await turns.get(key))?.token;
      if (last === token) return undefined;
      const holder = last === undefined ? undefined : await this.#sessions.get(last);
      if (last !== undefined && holder) {
        if (!(await isOver(services, last, holder))) return holder;
        await endSession(services, last);
      }
      await turns.put(key, { token }, [last === undefined ? isNew : { field: 'token', equals: last }]);
    }
  }

  async #startAt(service: BrowserService, session: Known): Promise<StartedSession> {
    return service.start(session.token).catch(async (error: unknown) => {
      if (!(error instanceof UnreachableError)) throw error;
      // After any other failure the session may have started, so it must still be ended.
      if (error.isRefusal) await this.#update(session, { isWaiting: true });
      throw this.#unreachable(error.message);
    });
  }

  /** It tries for a while, because a service that takes one connection at a time may still count the last one. */
  async #connect(id: string): Promise<CdpConnection | undefined> {
    const [{ lease }, service] = [this.#flow, await this.#findService()];
    const giveUpAt = systemClock.monotonic() + limits.remoteConnectMs;
    for (let tries = 0; ; await backOff(tries++)) {
      await lease.check();
      try {
        const endpoint = await service.endpointOf(id);
        const connection = endpoint && (await CdpConnection.open(endpoint, () => lease.check()));
        if (connection) lease.lost.addEventListener('abort', () => connection.close(), { signal: connection.signal });
        return connection;
      } catch (error) {
        if (!(error instanceof UnreachableError)) throw error;
        if (error.isRefusal || systemClock.monotonic() >= giveUpAt) throw this.#unreachable(error.message);
      }
    }
  }

  #unreachable(reason: string): Error {
    const remedy = `Check that it is running, and check ${browserVariable(this.name)} or the construct's browsers.`;
    return new StepwrightError('BrowserLaunchError', `The browser "${this.name}" cannot be used: ${reason}. ${remedy}`);
  }
}
