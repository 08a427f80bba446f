// Chromium cannot be given an authority or a client certificate for one run. For the sites that need either, the proxy
// speaks TLS with the site itself, and the browser speaks TLS with the proxy. Other sites see the browser's own TLS.
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { duplexPair, type Duplex } from 'node:stream';
import tls from 'node:tls';
import { asError, errorCode, ignore } from '../core/errors.ts';
import type { InterceptedConnection } from './intercepted.ts';
import { hostAndPort } from './policy.ts';
import { offersHttp2 } from './tls-records.ts';
import {
  CertificateError,
  certificateError,
  contextFor,
  hasUnknownAuthority,
  secureContextOf,
  startTls,
  type TlsSettings,
} from './tls.ts';

/** A key and a certificate, in PEM form, that only this proxy's browser trusts. */
export interface RelayIdentity {
  key: string;
  cert: string;
}

export interface RelayedConnection {
  host: string;
  port: number;
  site: Socket;
  /** The first bytes of the browser's handshake. */
  hello: Buffer;
  redial: () => Promise<Socket>;
  onFailure: (error: Error) => void;
}

/** A fatal "unrecognized name" alert. Unlike a hang-up, it cannot be taken for the loss of a request's reply. */
const refusal = Buffer.from([21, 3, 3, 0, 2, 2, 112]);

const usualSettings: TlsSettings = { authorities: [], clientCertificates: new Map(), ignoresErrors: false };

export function needsRelay(settings: TlsSettings | undefined): boolean {
  return !!settings && (settings.clientCertificates.size > 0 || isCheckingAuthorities(settings));
}

function isCheckingAuthorities({ authorities, ignoresErrors }: TlsSettings): boolean {
  return authorities.length > 0 && !ignoresErrors;
}

export class TlsRelay {
  readonly certificate: string;
  readonly #settings: TlsSettings;
  readonly #own: tls.SecureContext;
  readonly #privateAuthorities: tls.SecureContext;
  /** The sites whose certificates come from none of the workflow's authorities. The browser checks these itself. */
  readonly #others = new Set<string>();

  constructor(identity: RelayIdentity, settings = usualSettings) {
    this.certificate = identity.cert;
    this.#settings = settings;
    this.#own = tls.createSecureContext(identity);
    this.#privateAuthorities = secureContextOf(settings.authorities);
  }

  /** Returns the stream that the browser's bytes go to. */
  async connect(connection: RelayedConnection): Promise<Duplex> {
    const { host, port, site, hello, onFailure } = connection;
    const target = hostAndPort(host, port);
    const showsCertificate = this.#settings.clientCertificates.has(target);
    if (!showsCertificate && (!isCheckingAuthorities(this.#settings) || this.#others.has(target))) return site;

    const secured = startTls(site, {
      host,
      context: showsCertificate ? contextFor(this.#settings, target) : this.#privateAuthorities,
      ignoresErrors: this.#settings.ignoresErrors,
      protocols: offersHttp2(hello) ? ['h2', 'http/1.1'] : ['http/1.1'],
    });
    try {
      await once(secured, 'secureConnect');
    } catch (error) {
      if (showsCertificate) return refuse(error, target, onFailure);
      const known = certificateError(errorCode(error), target);
      if (hasUnknownAuthority(error)) this.#others.add(target);
      else if (known) onFailure(known);
      return connection.redial();
    }
    // Under TLS 1.3, a site refuses a client's certificate after the handshake.
    secured.on('error', (error) => {
      const known = certificateError(errorCode(error), target);
      if (known) onFailure(known);
    });
    return this.#encrypt(secured, secured.alpnProtocol || undefined);
  }

  /** Like `connect`, for a flow with an interceptor, which must read what goes to every site. */
  intercept(site: InterceptedConnection, target: string, onFailure: (error: Error) => void): Promise<Duplex> {
    return site.start({ client: 'page', isTls: true }).then(
      (plain) => this.#encrypt(plain),
      (error: unknown) => refuse(error, target, onFailure),
    );
  }

  #encrypt(site: Duplex, protocol = 'http/1.1'): Duplex {
    const [outer, inner] = duplexPair();
    const browser = new tls.TLSSocket(inner, {
      isServer: true,
      secureContext: this.#own,
      ALPNProtocols: [protocol],
    });
    browser.on('error', () => site.destroy()).pipe(site);
    site.on('error', (error: Error) => outer.destroy(error)).pipe(browser);
    return outer.on('error', ignore).on('close', () => {
      site.destroy();
      browser.destroy();
    });
  }
}

function refuse(cause: unknown, target: string, onFailure: (error: Error) => void): Duplex {
  const message = `The TLS handshake with ${target} failed: ${asError(cause).message}`;
  onFailure(certificateError(errorCode(cause), target) ?? new CertificateError(message));
  const [outer, inner] = duplexPair();
  inner.end(refusal);
  return outer;
}
