// Bedrock AgentCore Browser, which gives each session a browser of its own.
import {
  BedrockAgentCoreClient,
  GetBrowserSessionCommand,
  StartBrowserSessionCommand,
  StopBrowserSessionCommand,
} from '@aws-sdk/client-bedrock-agentcore';
import { asError, ignoreNamed } from '../../../core/errors.ts';
import { limits } from '../../../core/limits.ts';
import { UnreachableError, type BrowserService, type Endpoint, type StartedSession } from './service.ts';

const ignoreMissing = ignoreNamed('ResourceNotFoundException');

export class AgentCoreService implements BrowserService {
  readonly #browserIdentifier: string;
  readonly #client = new BedrockAgentCoreClient({
    maxAttempts: 5,
    requestHandler: { connectionTimeout: 5000, socketTimeout: 30_000 },
  });

  constructor(browserId: string) {
    this.#browserIdentifier = browserId;
  }

  async start(token: string): Promise<StartedSession> {
    const command = new StartBrowserSessionCommand({
      browserIdentifier: this.#browserIdentifier,
      name: `stepwright-${token}`,
      clientToken: token,
      sessionTimeoutSeconds: limits.agentCoreSessionMs / 1000,
    });
    const { sessionId = '', createdAt = new Date() } = await this.#client.send(command).catch(explain);
    return { id: sessionId, expiresAt: createdAt.getTime() + limits.agentCoreSessionMs };
  }

  async endpointOf(sessionId: string): Promise<Endpoint | undefined> {
    const command = new GetBrowserSessionCommand({ browserIdentifier: this.#browserIdentifier, sessionId });
    const session = await this.#client.send(command).catch(ignoreMissing).catch(explain);
    if (session?.status !== 'READY') return undefined;
    const { streamEndpoint: url, streamStatus } = session.streams?.automationStream ?? {};
    if (url === undefined || streamStatus === 'DISABLED')
      throw new UnreachableError("its automation is turned off, as it is while someone has control in AWS's console");
    return { url, headers: await this.#signedHeaders(new URL(url)) };
  }

  async end({ id: sessionId }: { id: string }): Promise<void> {
    const browserIdentifier = this.#browserIdentifier;
    try {
      await this.#client.send(new StopBrowserSessionCommand({ browserIdentifier, sessionId }));
    } catch (error) {
      // The errors for a session that has ended are not documented, so its status decides.
      const found = this.#client.send(new GetBrowserSessionCommand({ browserIdentifier, sessionId }));
      if ((await found.catch(ignoreMissing).catch(explain))?.status === 'READY') explain(error);
    }
  }

  /** The stream takes the headers of a signed GET of its address. */
  async #signedHeaders({ host, hostname, pathname }: URL): Promise<Record<string, string>> {
    const request = { method: 'GET', protocol: 'https:', hostname, path: pathname, headers: { host } };
    const { headers } = await (await this.#client.config.signer()).sign(request);
    return Object.fromEntries(Object.entries(headers).filter(([name]) => name !== 'host'));
  }
}

/** No address of AgentCore is a secret, so its messages can be shown. */
function explain(thrown: unknown): never {
  const { name, message } = asError(thrown);
  const isRefusal = /^(AccessDenied|Validation|ResourceNotFound|CredentialsProvider|Unrecognized|Expired)/.test(name);
  throw new UnreachableError(`AgentCore failed with ${name}: ${message.replace(/\.?\s*$/, '')}`, isRefusal);
}
