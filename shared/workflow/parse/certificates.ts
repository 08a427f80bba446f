import { X509Certificate } from 'node:crypto';

export const certificateRemedy =
  'must be one or more certificates in PEM form, from -----BEGIN CERTIFICATE----- to its END line, or a token for them. Convert a .cer or .der file with: openssl x509 -inform der -in FILE';

/** Returns each certificate in PEM form. Returns none if there is none, or if any is damaged. */
export function certificatesIn(text: string): string[] {
  const blocks = text.split('-----BEGIN CERTIFICATE-----').slice(1);
  try {
    // YAML folds the lines of a value that was pasted without a "|", so only the base64 is read.
    return blocks.map((block) => String(new X509Certificate(Buffer.from(block.split('-----')[0] ?? '', 'base64'))));
  } catch {
    return [];
  }
}
