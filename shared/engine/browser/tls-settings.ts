// Reads the workflow's certificates and keys, once their tokens are filled in.
import tls from 'node:tls';
import { asError, errorCode, InputError } from '../../core/errors.ts';
import { targetOf } from '../../network/dial.ts';
import { hostAndPort } from '../../network/policy.ts';
import { httpsOriginOf, httpsOriginRemedy, type ClientCertificate } from '../../workflow/parse/browser-format.ts';
import { certificateRemedy, certificatesIn } from '../../workflow/parse/certificates.ts';

const keyRemedies: [problem: RegExp, remedy: string][] = [
  [/KEY_VALUES_MISMATCH/, 'The key does not belong to the certificate. Use the pair that was issued together.'],
  [/BAD_DECRYPT|mac verify failure/, 'Its passphrase is wrong or missing. Check passphrase.'],
  [
    /Unsupported PKCS12/,
    'Its encryption is too old. Convert it to a cert and a key with: openssl pkcs12 -legacy -noenc -in FILE',
  ],
];

export function readCertificates(text: string, setting: string): string[] {
  const certificates = certificatesIn(text);
  if (certificates.length === 0) throw new InputError(`${setting} ${certificateRemedy}`);
  return certificates;
}

export function readClientCertificate(
  { origin, cert, key, pfx, passphrase = '' }: ClientCertificate,
  setting: string,
): [target: string, identity: tls.SecureContextOptions] {
  const url = httpsOriginOf(origin);
  if (!url) throw new InputError(`${setting}.origin ${httpsOriginRemedy}.`);
  const identity =
    pfx === undefined
      ? { cert: readCertificates(cert ?? '', `${setting}.cert`).join(''), key, passphrase }
      : { pfx: Buffer.from(pfx, 'base64'), passphrase };
  try {
    tls.createSecureContext(identity);
  } catch (error) {
    const problem = `${errorCode(error)} ${asError(error).message}`;
    const form = pfx === undefined ? 'key must be a private key in PEM form.' : 'pfx must be a .pfx file in base64.';
    const [, remedy = `Its ${form}`] = keyRemedies.find(([pattern]) => pattern.test(problem)) ?? [];
    throw new InputError(`${setting} cannot be used. ${remedy}`);
  }
  return [hostAndPort(...targetOf(url)), identity];
}
