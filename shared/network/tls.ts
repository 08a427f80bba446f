// Starts TLS with a site, under the workflow's authorities and client certificates.
import { constants } from 'node:crypto';
import net from 'node:net';
import { duplexPair, type Duplex } from 'node:stream';
import tls from 'node:tls';
import { errorCode, StepwrightError } from '../core/errors.ts';

export interface TlsSettings {
  /** Authorities in PEM form, which are trusted as well as the usual ones. */
  authorities: string[];
  /** By HOST:PORT. */
  clientCertificates: Map<string, tls.SecureContextOptions>;
  ignoresErrors: boolean;
}

export class CertificateError extends StepwrightError {
  constructor(message: string) {
    super('CertificateError', message);
  }
}

export interface Handshake {
  host: string;
  context: tls.SecureContext | undefined;
  ignoresErrors?: boolean | undefined;
  protocols?: string[] | undefined;
}

/** Reading the usual authorities takes many milliseconds, so each context is made once. */
const contexts = new WeakMap<object, tls.SecureContext>();

export function secureContextOf(ca: string[], identity: tls.SecureContextOptions = {}): tls.SecureContext {
  return tls.createSecureContext({
    ...identity,
    ca,
    // People are often given only the authority that issued the certificate, and not its root.
    allowPartialTrustChain: true,
    // Chromium talks to servers that predate secure renegotiation, and intranets still have them.
    secureOptions: constants.SSL_OP_LEGACY_SERVER_CONNECT,
  });
}

/** Returns undefined if Node's defaults will do. */
export function contextFor(settings: TlsSettings | undefined, target?: string): tls.SecureContext | undefined {
  const identity = target === undefined ? undefined : settings?.clientCertificates.get(target);
  if (!settings || (!identity && settings.authorities.length === 0)) return undefined;
  const context =
    contexts.get(identity ?? settings) ??
    secureContextOf([...tls.getCACertificates(), ...settings.authorities], identity);
  contexts.set(identity ?? settings, context);
  return context;
}

export function startTls(socket: Duplex, { host, context, ignoresErrors, protocols }: Handshake): tls.TLSSocket {
  return tls.connect({
    socket,
    host,
    servername: net.isIP(host) ? undefined : host,
    secureContext: context,
    ALPNProtocols: protocols,
    ...(ignoresErrors && { rejectUnauthorized: false }),
  });
}

/** For Node's HTTP client, which hangs up if it finds unread bytes on a new socket, even those of the handshake. */
export function startTlsForRequest(socket: net.Socket, handshake: Handshake): tls.TLSSocket {
  const [outer, inner] = duplexPair();
  socket
    .on('error', (error) => outer.destroy(error))
    .pipe(inner)
    .pipe(socket);
  return startTls(
    outer.on('close', () => socket.destroy()),
    handshake,
  );
}

const lastResort = 'As a last resort, browser.ignoreHTTPSErrors turns checking off.';
const unknownAuthority = /SELF_SIGNED_CERT|UNABLE_TO_(GET_ISSUER_CERT|VERIFY_LEAF)|ERR_CERT_AUTHORITY_INVALID/;
/** Each pattern has Node's codes and Chromium's. */
const problems: [codes: RegExp, describe: (target: string) => string][] = [
  [
    /CLIENT_AUTH|ALERT_(BAD_CERTIFICATE|UNKNOWN_CA|CERTIFICATE_\w+)/,
    (target) =>
      `${target} wants a client certificate, and got none that it accepts. Set one for https://${target} in browser.clientCertificates.`,
  ],
  [
    /ALERT_HANDSHAKE_FAILURE/,
    (target) =>
      `${target} refused the TLS handshake. If it wants a client certificate, set one for https://${target} in browser.clientCertificates.`,
  ],
  [
    unknownAuthority,
    (target) =>
      `The certificate of ${target} is from an authority that is not trusted. Put that authority's certificate in browser.ca. ${lastResort}`,
  ],
  [
    /ALTNAME_INVALID|ERR_CERT_COMMON_NAME_INVALID/,
    (target) => `The certificate of ${target} is for another name. Use an address that it names. ${lastResort}`,
  ],
  [
    /CERT_HAS_EXPIRED|CERT_NOT_YET_VALID|ERR_CERT_DATE_INVALID/,
    (target) =>
      `The certificate of ${target} has expired, or is not valid yet. Ask the site's owner to renew it. ${lastResort}`,
  ],
  [
    /CERT_[A-Z_]+|INVALID_(CA|PURPOSE)|PATH_LENGTH_EXCEEDED/,
    (target) => `The certificate of ${target} is not valid. Check browser.ca. ${lastResort}`,
  ],
];

/** `code` is Node's code for an error, or Chromium's message. Returns undefined if it is not about a certificate. */
export function certificateError(code: string | undefined, target: string): CertificateError | undefined {
  const [, describe] = problems.find(([codes]) => codes.test(code ?? '')) ?? [];
  return describe && new CertificateError(describe(target));
}

export function hasUnknownAuthority(error: unknown): boolean {
  return unknownAuthority.test(errorCode(error) ?? '');
}
