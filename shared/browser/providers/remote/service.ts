// What a kind of remote browser must offer. Nothing here or behind it needs Playwright, so any process can end a session.
import { StepwrightError } from '../../../core/errors.ts';

export interface BrowserService {
  /** Set if flows must take turns. Services with the same key are one browser. It must not give the address away. */
  readonly turnKey?: string;
  /**
   * `token` is a UUID that was stored before the call. A second call with it must give the same session, because that
   * is how a session is found again, or ended, if its process died before it could store the id.
   */
  start(token: string): Promise<StartedSession>;
  /** Is called before each try at a connection. Returns undefined if the session is gone. */
  endpointOf(id: string): Promise<Endpoint | undefined>;
  /** It must be safe to repeat, and must not fail for a session that is gone. */
  end(session: { id: string; contextId?: string | undefined }): Promise<void>;
}

export interface StartedSession {
  id: string;
  /** When the service ends the session by itself, in milliseconds since the epoch. */
  expiresAt?: number | undefined;
}

/** A WebSocket that speaks the Chrome DevTools Protocol. Both parts are secrets. */
export interface Endpoint {
  url: string;
  headers: Record<string, string>;
}

/** A try at reaching a remote browser has failed, and a later one may work. `reason` must not have the address in it. */
export class UnreachableError extends StepwrightError {
  /** The service has turned the key down, so there is no use in trying again. */
  readonly isRefusal: boolean;

  constructor(reason: string, isRefusal = false) {
    super('BrowserUnreachable', reason);
    this.isRefusal = isRefusal;
  }

  static ofStatus(status: number): UnreachableError {
    return new UnreachableError(`it answered with the status ${status}`, status === 401 || status === 403);
  }

  /** Only the code is kept, because a message can quote the address. */
  static ofCause(error: unknown): UnreachableError {
    const { cause = error } = error as Error;
    const { code, name } = cause as NodeJS.ErrnoException;
    return new UnreachableError(`the connection failed with ${typeof code === 'string' ? code : name}`);
  }
}
